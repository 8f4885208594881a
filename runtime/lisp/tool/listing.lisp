;;;; Listing what is kept, for the model's notes and for (skills).

(defun %kept-forms ()
  (mapcar (lambda (entry) (%entry-code entry)) %*log*))

(defun %skill-lines ()
  "Return each defined name, followed by one line: its heads, and the start of each docstring."
  (let ((*print-case* :downcase) (*print-length* 20) (*print-level* 4) (*print-base* 10)
        (latest (%new-table 'equal)) (lines (%new-table 'equal)))
    (dolist (entry (reverse (append %*log* %*users-log*)))
      (%fill-table latest (reverse (%entry-definitions entry))))
    (dolist (definition (%entries latest))
      (let* ((key (car definition)) (name (princ-to-string (second key)))
             (line (%skill-line (second key) (car key) (cdr definition))))
        (when line
          (%puthash name lines (%join (gethash name lines "") " " line)))))
    (mapcan (lambda (it) (list (car it) (substitute #\Space #\Newline (%from (cdr it) 1))))
            (%entries lines))))

(defun %skill-line (name kind form)
  (flet ((line (head &optional (doc (find-if #'stringp (butlast (cddr form)))))
           (format nil "~s~@[ ~a~]" (remove-if #'stringp head) (and doc (%clip doc 300)))))
    (cond ((and (eq kind 'method) (eq (car form) 'defgeneric)) nil)
          ((eq (car form) 'defstruct) (line form))
          ((%definer-p (car form)) (line (ldiff form (cdr (member-if #'listp (cddr form))))))
          ((and (eq kind 'variable) (boundp name)) (line `(defvar ,name) (%note name kind)))
          ((and (eq kind 'fdefinition) (eq (car form) 'setf)) (line (list kind name))))))
