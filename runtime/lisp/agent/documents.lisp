;;;; Markdown skills: instructions that the user keeps in skills/, beside the memory. The model is
;;;; shown a description of each, and asks for the rest when it needs it.

(defun documents ()
  "Return (name . path) for each skills/NAME.md and skills/NAME/SKILL.md."
  (when (setting :documents)
    (let ((folder (%join (setting :documents) "/")))
      (loop for entry in (%folder-names folder)
            for plain-p = (%ends-with-p ".md" entry)
            for path = (%join folder entry (if plain-p "" "/SKILL.md"))
            when (uiop:file-exists-p path)
              collect (cons (if plain-p (subseq entry 0 (- (length entry) 3)) entry) path)))))

(defun document-text (path)
  "A file that cannot be read must not stop every question, so that is only said."
  (let* ((text nil) (failure (failure-of (setf text (file-text path)))))
    (when failure
      (warn-once "~a" (second failure)))
    (plain-lines (or text ""))))

(defun document-notes ()
  (loop for (name . path) in (documents)
        for text = (document-text path)
        unless (equal text "")
          collect (cons (format nil "(skill ~s) returns instructions" name)
                        (one-line (description (%lines text)) 1024))))

(defun serve-documents ()
  (note-lines (document-notes)))

(defun serve-document (name)
  (let ((path (cdr (or (assoc name (documents) :test #'string-equal)
                       (error "There is no skill called ~s. There are: ~:a." name
                              (mapcar #'car (documents)))))))
    (format nil "~a~&[Paths in this skill are relative to ~a]"
            (plain-lines (file-text path)) (directory-namestring (truename path)))))

(defun description (lines)
  "Return the description in the front matter of LINES, or else their first heading and line."
  (flet ((rule-p (line) (equal (string-right-trim " " line) "---")))
    (let* ((end (and lines (rule-p (first lines)) (position-if #'rule-p lines :start 1)))
           (given (member "description:" (subseq lines 0 (or end 0)) :test #'%starts-with-p))
           (body (remove-if #'blank-text-p (nthcdr (if end (1+ end) 0) lines))))
      (cond (given (yaml-scalar
                    (cons (subseq (first given) (length "description:"))
                          (loop for line in (rest given)
                                while (or (blank-text-p line) (%blank-p (char line 0)))
                                collect line))))
            ((not body) "It has no description.")
            (t (format nil "~a~@[ ~a~]" (string-left-trim "# " (first body))
                       (and (%starts-with-p "#" (first body)) (second body))))))))

(defun yaml-scalar (lines)
  "Return the text of a plain, quoted or block scalar, on one line."
  (let ((text (%trim-blanks (%joined lines " "))))
    (case (and (plusp (length text)) (char text 0))
      ((#\| #\>) (%joined (rest lines) " "))
      (#\" (or (ignore-errors (shasht:read-json (make-string-input-stream text)))
               (string-trim "\"" text)))
      (#\' (%replace-all "''" "'" (subseq text 1 (max 1 (position #\' text :from-end t)))))
      (t (values (%cut-at " #" text))))))
