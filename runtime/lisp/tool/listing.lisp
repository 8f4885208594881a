;;;; Listing what is kept, for the model's notes and for (skills).

(defun %kept-forms ()
  (mapcar (lambda (entry) (%entry-code entry)) %*log*))

(defun %skill-lines ()
  "Return the name of each definition, followed by its head and the start of its docstring."
  (let ((*print-case* :downcase) (*print-length* 20) (*print-level* 4) (*print-base* 10)
        (latest (%new-table 'equal)))
    (dolist (entry (reverse (append %*log* %*users-log*)))
      (dolist (definition (reverse (%entry-definitions entry)))
        (%puthash (car definition) latest (cdr definition))))
    (mapcan (lambda (definition)
              (let* ((key (car definition))
                     (line (%skill-line (second key) (car key) (cdr definition))))
                (and line (list (princ-to-string (second key))
                                (substitute #\Space #\Newline line)))))
            (%entries latest))))

(defun %skill-line (name kind form)
  (flet ((line (head &optional (doc (find-if #'stringp (butlast (cddr form)))))
           (format nil "~s~@[ ~a~]" (remove-if #'stringp head) (and doc (%clip doc 300)))))
    (cond ((and (eq kind 'method) (eq (car form) 'defgeneric)) nil)
          ((eq (car form) 'defstruct) (line form))
          ((%definer-p (car form)) (line (ldiff form (cdr (member-if #'listp (cddr form))))))
          ((and (eq kind 'variable) (boundp name)) (line `(defvar ,name) (%note name kind)))
          ((and (eq kind 'fdefinition) (eq (car form) 'setf)) (line (list kind name))))))
