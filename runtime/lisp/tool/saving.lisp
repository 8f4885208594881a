;;;; The text of the skills file: loading it, and merging changes into it. A person may edit it at
;;;; any time, so it is compared with what it was, and pieces are recognised by their text.

(defvar %*filed* (list "") "The file as last seen: its text, then (text . piece) for each form.")
(defvar %*filed-before* nil "What that was before the latest attempt to save.")
(defvar %*warnings* "" "The lines that the user is to see when the file is next saved.")

(defconstant %crlf (%make t #\Return #\Newline))

(defun %crlf-p (text)
  "Was TEXT saved on Windows? The first line tells, since in any other a string may hold a CRLF."
  (eql (%search %newline text 0) (+ (or (%search %crlf text 0) -2) 1)))

(defun %warn-user (control &rest arguments)
  (setq %*warnings* (format nil "~a~?~%" %*warnings* control arguments) %*unsaved* t))

(defun %skip-comments (text i)
  (setq i (%skip-blanks text i (%size text)))
  (let ((end (cond ((eq i (%size text)) nil)
                   ((eq (%ref text i) #\;) (or (%search %newline text i) (%size text)))
                   ((and (eq (%ref text i) #\#) (eq (%search "#|" text i) i))
                    (%comment-end text i)))))
    (if end (%skip-comments text end) i)))

(defun %comment-end (text start)
  (let ((close (%search "|#" text (+ start 2))) (open (%search "#|" text (+ start 2))))
    (cond ((not (and close open (< open close))) (and close (+ close 2)))
          ((setq open (%comment-end text open)) (%comment-end text (- open 2))))))

(defun %form-end (text start)
  "Return where the form at START ends. A broken one ends before the next line that starts with (."
  (let ((in (%input-stream text start)))
    (if (%problem-with (with-standard-io-syntax
                       (let ((*read-suppress* t))
                         (read-preserving-whitespace in))))
        (or (%search (%join %newline "(") text start) (length text))
        (%stream-position in))))

(defun %adopt-text (text)
  "Make the pieces those of TEXT, but for the changes that this process has yet to save."
  (when (%crlf-p text)
    (setq text (%replace-all %crlf %newline text)))
  (unless (equal text (car %*filed*))
    (let ((ours (butlast %*pieces*)) (known (cdr %*filed*)) (start (%skip-comments text 0)))
      (setq %*filed* (list text) %*pieces* (last %*pieces*))
      (setf (%piece-gap (car %*pieces*)) (if (equal text "") %heading (subseq text 0 start)))
      (loop while (< start (length text))
            do (let* ((end (%form-end text start))
                      (source (subseq text start end))
                      (old (assoc source known :test #'equal))
                      (piece (if old (cdr old) (%make 'piece source nil nil nil nil nil nil))))
                 (setq start (%skip-comments text end) known (remove old known))
                 (setf (%piece-gap piece) (subseq text end start))
                 (push (cons source piece) (cdr %*filed*))
                 (if (or (not old) (%memq piece ours))
                     (push piece %*pieces*)
                     (%add-comments (%piece-gap piece) (car %*pieces*)))))
      (setf (cdr %*filed*) (nreverse (cdr %*filed*)))
      (dolist (piece (reverse ours))
        (cond ((%memq piece %*pieces*))
              ((equal (car (rassoc piece known)) (or (%piece-text piece) t))
               (%transfer (%piece-keys piece) nil))
              (t (%append-piece piece)))))))

(defun %merged-skills (text)
  "Return the skills file TEXT with this process's changes made, any warnings, and then the name and
the text of each file that it needs."
  (%adopt-text text)
  (let ((out (%object t)) (filed nil))
    (dolist (piece (reverse %*pieces*))
      (%add (%add out (or (%piece-text piece) "")) (%piece-gap piece))
      (push (cons (%piece-text piece) piece) filed))
    (setq %*filed-before* %*filed* %*filed* (cons out (cdr (nreverse filed))) %*unsaved* nil)
    (setq %*to-store* (remove-if-not (lambda (file) (%search (first file) out 0)) %*to-store*))
    (list* (if (%crlf-p text) (%replace-all %newline %crlf out) out)
           (shiftf %*warnings* "")
           (loop for file in %*to-store* unless (%search (first file) text 0) append file))))

(defun %skills-not-saved ()
  (setq %*filed* %*filed-before* %*unsaved* t))

(defun %forget-skills ()
  (dolist (piece %*pieces*)
    (dolist (key (%piece-keys piece))
      (when (eq (car key) 'variable)
        (%set-note (second key) '%kept nil)))
    (%transfer (%piece-keys piece) nil))
  (clrhash %*watches*)
  (setf %*pieces* (last %*pieces*) (%piece-gap (car %*pieces*)) %heading
        %*filed* (list "") %*enclosed* nil %*unsaved* nil))

;;; Loading

(defun %load-skills (files)
  "Run the forms that are new to this process, and return a line about each that failed. FILES are
the text of the skills file, and a list for %*STORED*."
  (%adopt-text (first files))
  (setq %*stored* (second files) %*labelled-parts* (make-hash-table))
  (let ((package %user-package) (failures nil))
    (dolist (piece (reverse %*pieces*))
      (unless (%piece-package piece)
        (setf (%piece-package piece) package)
        (multiple-value-bind (problem limit-p) (%load-piece piece)
          (when problem
            (push (cons piece (and limit-p problem)) failures))))
      (setq package (%piece-package piece)))
    (setq *package* package)
    (%order-released-file)
    ;; A value may hold something that is defined further on, so what failed is tried again.
    (prog1 (loop for (piece . limit) in (reverse failures)
                 for problem = (or limit (%load-piece piece))
                 when problem
                   collect (format nil "~a (~a)"
                                   (%clip (car (%split (%piece-text piece) '(#\Newline))) 60)
                                   (substitute #\Space #\Newline (%clip problem 200))))
      (%survey-watches))))

(defun %load-piece (piece)
  "Run PIECE. Return NIL, or its problem and whether that is a limit."
  (let ((%*loading* piece) (%*code* nil))
    (multiple-value-prog1
        (%run-quietly (%piece-text piece) (%piece-package piece)
                      (lambda (form)
                        (setf (%piece-form piece) form)
                        (%run-stored form)
                        (setf (%piece-package piece) *package*)))
      (setf (%piece-needs piece)
            (append (%needs (%piece-form piece)) (and %*code* (%needs %*code*)))
            (%piece-form piece) (%without-data (%piece-form piece))))))

(defun %run-quietly (source package function)
  (let* ((problem nil)
         (milliseconds (if (%search ":stored " source 0) 60000 (+ 2000 (floor (length source) 10))))
         (limit (%within milliseconds
                         (lambda ()
                           (with-standard-io-syntax
                             (let* ((*standard-output* (make-broadcast-stream))
                                    (*error-output* *standard-output*) (*print-readably* nil)
                                    (*package* package) (%*source* nil))
                               (setq problem (%problem-with (%each-form source function)))))))))
    (values (or limit problem) limit)))

(defun %run-stored (form)
  "Run FORM, but leave *INPUT* and the library's variables alone, and the environment for later."
  (case (%first-atom form)
    (progn (mapc #'%run-stored (cdr form)))
    ((defvar defparameter setq setf)
     (unless (and (%namep (second form))
                  (or (string= (second form) '*input*)
                      (and (%locked-p (second form)) (%special-p (second form) '(t)))))
       (eval (if (%environment-form-p (third form)) `(agent:when-needed ,form) form))))
    (t (eval form))))

(defun %order-released-file ()
  "The first release loaded macros and variables first. Move any function that counts on that."
  (let* ((head (car (last %*pieces*))) (gap (%piece-gap head)))
    (when (and (%starts-with-p %released-heading gap) (not (%starts-with-p %heading gap)))
      (setf (%piece-gap head) (%join %heading (subseq gap (length %released-heading))))
      (dolist (piece (reverse %*pieces*))
        (when (and (%memq (%first-atom (%piece-form piece)) '(defun defmethod let))
                   (intersection (mapcar #'car (%needs (cons nil (list (%piece-form piece)))))
                                 (ldiff %*pieces* (%memq piece %*pieces*))))
          (%add-comments (%piece-gap piece) (second (%memq piece %*pieces*)))
          (setq %*pieces* (remove piece %*pieces*))
          (%load-piece (%append-piece piece)))))))

(defun %replay-skills (sources)
  "Recover the definitions from SOURCES, the forms of old tool calls. What fails is passed over."
  (let ((%*keeping* :all) (package *package*))
    (labels ((replay (form)
               (cond ((eq (%first-atom form) 'progn) (mapc #'replay (cdr form)))
                     ((%replayable-p form) (%problem-with (%run-stored form))
                                           (setq package *package*)))))
      (dolist (source sources)
        (when (some (lambda (word) (search word source :test #'char-equal))
                    '("(def" "makunbound" "(set" "package" "(import" "(export"))
          (%run-quietly source package #'replay))))
    (setq *package* package)
    (%save-changed-values)
    (dolist (entry (%entries %*watches*))
      (setf (%watch-loaded-p (cdr entry)) t))
    (setq %*notes* nil)))

(defun %replayable-p (form)
  (case (%first-atom form)
    ((fmakunbound makunbound in-package use-package import export sb-ext:unlock-package) t)
    ((setq setf) (and (%definitions-p form) (symbolp (second form)) (constantp (third form))))
    ((defvar defparameter) (not (%mentions-p '(*input*) form nil)))
    (t (%definitions-p form))))
