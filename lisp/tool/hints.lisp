;;;; The words for an error that nothing handled. They say what to change.

(defun %error-message (condition)
  (let ((*print-readably* nil)
        (name (and (typep condition 'cell-error) (cell-error-name condition))))
    (format nil "~a~@[ (in ~a)~]~@[ ~a~]"
            condition
            (and (typep condition 'type-error) (%known-operator (slot-value condition '%operator)))
            (and (%namep name) (not (typep condition 'unbound-slot)) (%hint name)))))

;; The library calls its own functions too, and it is no help to hear that LOGAND refused the
;; argument of EVENP. CAR and CDR are never named, since every walk along a list ends up in them.
(defun %known-operator (name)
  "Return NAME, the operator that refused a value, provided that the model's code uses it."
  (and (not (%memq name '(nil car cdr lambda)))
       (%mentions-p (list name) (cons (car %*source*) (%kept-forms)) nil)
       name))

(defun %hint (name)
  (let ((namesake (find-if (lambda (other)
                             (and (not (eq other name)) (not (keywordp other))
                                  (or (fboundp other) (boundp other))))
                           (find-all-symbols name))))
    (cond ((%note name '%left-out))
          ((eq name '*input*) "No data was piped to the agent.")
          ((%expander name '(nil))
           "It names a macro; a function that uses it must be defined after it.")
          ((fboundp name) (format nil "It names a function: write #'~(~a~) or call it." name))
          (namesake (format nil "Did you mean ~s?" namesake))
          ((%locked-p name)
           (format nil "This Lisp does not support it; (apropos ~s) lists what there is."
                   (string-downcase (car (%split (string name) '(#\-) t))))))))
