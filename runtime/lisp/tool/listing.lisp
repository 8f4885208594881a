;;;; Listing what is kept, for the system message and for (skills).

(defun %kept-forms ()
  (mapcar (lambda (piece) (%piece-form piece)) %*pieces*))

(defun %skill-lines ()
  "Return (name . line) for each definition: its head, and the start of its docstring."
  (let ((*print-case* :downcase) (*print-length* 20) (*print-level* 4) (*print-base* 10))
    (loop for piece in (reverse %*pieces*)
          nconc (loop for key in (reverse (%piece-keys piece))
                      for line = (%skill-line (second key) (car key) (%claim-form (%claim-for key)))
                      when line
                        collect (cons (princ-to-string (second key))
                                      (substitute #\Space #\Newline line))))))

(defun %skill-line (name kind form)
  (let ((doc (cond (form (find-if #'stringp (butlast (cddr form))))
                   ((eq kind 'variable) (%note name kind)))))
    (flet ((line (head) (format nil "~s~@[ ~a~]" head (and doc (%clip doc 300)))))
      (cond ((and (eq kind 'method) (eq (car form) 'defgeneric)) nil)
            ((eq (car form) 'defstruct) (line (remove-if #'stringp form)))
            (form (line (remove-if #'stringp (ldiff form (cdr (member-if #'listp (cddr form)))))))
            ((eq kind 'fdefinition) (line (list kind name)))
            ((and (eq kind 'variable) (boundp name)) (line `(defvar ,name)))))))
