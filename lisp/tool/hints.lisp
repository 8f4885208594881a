;;;; The words for an error that nothing handled. They say what to change.

(defun %error-message (condition)
  (let ((*print-readably* nil)
        (name (and (typep condition 'cell-error) (cell-error-name condition))))
    (format nil "~a~@[ (in ~a)~]~@[ ~a~]"
            condition
            (and (eq (car %*culprit*) condition) (cdr %*culprit*))
            (and (%namep name) (not (typep condition 'unbound-slot)) (%hint name)))))

(defun %hint (name)
  (let ((namesake (find-if (lambda (other) (and (not (eq other name)) (string= other name)))
                           (mapcar #'first (%library-definitions)))))
    (cond ((%note name '%left-out))
          ((eq name '*input*) "No data was piped to the agent.")
          ((%expander name '(nil))
           "It names a macro; a function that uses it must be defined after it.")
          ((fboundp name) (format nil "It names a function: write #'~(~a~) or call it." name))
          (namesake (format nil "Did you mean ~s?" namesake))
          ((%locked-p name)
           (format nil "This Lisp does not support it; (apropos ~s) lists what there is."
                   (string-downcase (car (%split (string name) '(#\-) t))))))))
