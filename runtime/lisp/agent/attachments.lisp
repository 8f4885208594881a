;;;; Data goes with its question, whose field "data" names a file for each part. The files are in a
;;;; folder beside the memory. The question's text holds what the model is to see of the texts.

(defvar *held* nil "The contents of this run's data, by the name of its file.")

(defun data-file (name)
  (side-file (%join ".attachments/" name)))

(defun data-names ()
  (%service :names (side-file ".attachments")))

(defun with-data (question)
  (let* ((words (content-text question))
         (piped-p (eq (first *data*) *piped-question*))
         (texts (remove-if-not #'text-p *data*))
         (parts (loop for datum in (and (not piped-p) *data*)
                      collect (introduction datum (position datum texts) (length texts)))))
    `(,@(and (not piped-p) `(("words" . ,(length words))))
      ("data" . ,(map 'vector #'keep-datum *data*))
      ,@(with-field question "content"
                    (%joined (if (equal words "") parts (cons words parts))
                             (%join %newline %newline))))))

(defun keep-datum (datum)
  (let* ((contents (datum-contents datum))
         (name (%join (random-id) "."
                      (if (text-p datum) "txt" (nth-value 1 (%cut-at "/" (datum-type datum)))))))
    (push (cons name contents) *held*)
    (%service :save (data-file name) (if (text-p datum) (%encode contents) contents))
    `(("name" . ,(or (datum-name datum) "stdin")) ("type" . ,(datum-type datum)) ("file" . ,name))))

(defun small-p (text how-many)
  (and (< (length text) *context*) (<= (* (tokens text) how-many) (floor *context* 4))))

(defun introduction (datum index how-many)
  "Return what the model is told of DATUM. If it is a text, it has this INDEX among HOW-MANY."
  (let* ((text (datum-contents datum))
         (size (length text))
         (shown (min 2000 (floor *context* (* 3 (max 1 how-many)))))
         (name (format nil "~:[Piped data~;~:*The file ~s~]" (datum-name datum)))
         (place (if (eql index 0) "*input*" (format nil "(cdr (nth ~d agent:*files*))" index))))
    (cond ((not index) (format nil "~a is attached, as ~a." name (datum-type datum)))
          ((blank-text-p text)
           (format nil "~a, in the Lisp string ~a, is empty. Earlier data is no substitute."
                   name place))
          ((or (small-p text how-many) (<= size (* 2 shown)))
           (format nil "~a, also in the Lisp string ~a:~%~a" name place text))
          (t (format nil "~a, ~d characters in ~d line~:p, is in the Lisp string ~a: compute on ~
                          it. It starts:~%~a~%[...]~%It ends:~%~a"
                     name size (1+ (count #\Newline text :end (1- size))) place
                     (subseq text 0 shown) (subseq text (- size (floor shown 2))))))))

;;; Finding it again

(defun attached (question text-p)
  "Return the entries in the \"data\" of QUESTION that are texts, or else those that are not."
  (loop for entry in (list-field question "data")
        when (eq (equal (field entry "type") "text/plain") text-p) collect entry))

(defun kept-contents (entry)
  "Return NIL if the file is lost. Only a name that is in the folder is opened, and never a path."
  (let* ((name (field entry "file")) (contents (cdr (assoc name *held* :test #'equal))))
    (when (and (not contents) (member name (data-names) :test #'equal))
      (failure-of (setf contents (if (equal (field entry "type") "text/plain")
                                     (file-text (data-file name))
                                     (%service :read (data-file name))))))
    contents))

(defun media-to-send (i)
  "Return the parts for the pictures and PDFs of message number I, and a note on any left out."
  (let ((entries (attached (stored i) nil)) (parts (media (stored i))))
    (if (or entries parts)
        (let* ((shown-p (or (>= i (current question))
                            (not (or (old-number i) (conceded-p :blind)))))
               (sent (and shown-p (append parts (remove nil (mapcar #'media-part entries))))))
          (values sent (if (< (length sent) (+ (length entries) (length parts)))
                           (format nil "~%[What was attached here can no longer be shown.]")
                           "")))
        (values nil ""))))

(defvar *parts* nil "Each entry whose picture or PDF has been read, consed onto its part.")

(defun media-part (entry)
  (cdr (or (assoc entry *parts* :test #'equal)
           (first (push (cons entry (read-part entry)) *parts*)))))

(defun with-media-by-name (message)
  "Undo what MEDIA-TO-SEND did to MESSAGE, so that it can be stored."
  (let ((entries (loop for part in (media message) collect (car (rassoc part *parts*)))))
    (if (and entries (notany #'null entries))
        (acons "data" (coerce entries 'vector)
               (with-field message "content" (content-text message)))
        message)))

(defun read-part (entry)
  (let* ((bytes (kept-contents entry))
         (url (and bytes
                   (%join "data:" (text-field entry "type") ";base64," (%base-64-text bytes))))
         (name (first (last (%split (text-field entry "name") "/")))))
    (cond ((not bytes) nil)
          ((%starts-with-p "data:image/" url)
           `(("type" . "image_url") ("image_url" ("url" . ,url))))
          (t `(("type" . "file")
               ("file" ("filename" . ,(if (equal name "stdin") "stdin.pdf" name))
                       ("file_data" . ,url)))))))

(defvar *data-for-eval* (or (named-files) (list (read-datum nil)))
  "Like any definition, this is run when it is first needed, so until then stdin is not read.")

(defun serve-data ()
  "Return the latest texts, in a vector of (name . text)."
  (flet ((pairs (data)
           (loop for datum in data
                 when (and datum (text-p datum))
                   collect (cons (or (datum-name datum) "stdin") (datum-contents datum)))))
    (coerce (if (eq (setting :command) :eval)
                (pairs (symbol-value '*data-for-eval*))
                (or (pairs *data*) (kept-texts) (pairs (list *piped-question*))))
            'vector)))

(defun kept-texts ()
  "If any of a question's texts is lost, there are none, so that no other passes for it."
  (let* ((question (find-if (lambda (it) (attached it t)) (own-messages) :from-end t))
         (texts (loop for entry in (attached question t)
                      collect (cons (text-field entry "name") (kept-contents entry)))))
    (unless question                    ; format 2 has the latest in a file of its own
      (failure-of (setf texts (list (cons "stdin" (file-text (side-file ".input.txt")))))))
    (and (every #'cdr texts) texts)))

;;; Letting it go

(defun agent-end ()
  (when (and *held* (not (current branch-p)))
    (prune-data)))

(defun prune-data ()
  "Keep only the texts of the last two questions that had any, and the latest day's pictures."
  (let* ((questions (remove "user" (reverse (coerce (%service :recall (setting :memory)) 'list))
                            :test-not #'role-p))
         (texts (remove nil (mapcar (lambda (it) (attached it t)) questions)))
         (wanted (append (first texts) (second texts)
                         (loop for question in questions
                               while (equal (day-of question) (day-of (first questions)))
                               append (attached question nil)))))
    (dolist (name (data-names))
      (when (and (eql (position #\. name) 9) ; as KEEP-DATUM names them
                 (not (find name wanted :key (lambda (it) (field it "file")) :test #'equal)))
        (%service :delete (data-file name))
        (unless (data-names)
          (%service :delete (side-file ".attachments")))))
    (when (or (rest texts) (not questions))
      (%service :delete (side-file ".input.txt")))))
