;;;; The words for an error that nothing handled, and for a mistake that is no error. They say what
;;;; to change.

(defun %error-message (condition)
  (%mend-standard-variables)
  (let ((*print-readably* nil) (%*table-room* 300)
        (name (and (typep condition 'cell-error) (cell-error-name condition))))
    (format nil "~a~@[ (in ~a)~]~@[ ~a~]"
            condition
            (and (typep condition 'type-error) (%known-operator (slot-value condition '%operator)))
            (or (and (typep condition '(or unbound-variable undefined-function program-error))
                     (%notation-hint name))
                (and (%namep name) (not (typep condition 'unbound-slot)) (%hint name))))))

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

;;; Text that was read, but perhaps not as it was meant

(defun %remark-misreadings (failed-p)
  (when %*lost-escapes*
    (let ((chars (last (reverse %*lost-escapes*) 5)))
      (%remark "In a string, ~{\\~a is read as ~:*~a~^ and ~} alone. To keep the backslash, as a ~
                regex needs, write ~:*~{\\\\~a~^ and ~} there.~:[~; For a newline, write ~~% in ~
                FORMAT or a real line break. The characters are #\\Newline, #\\Tab and #\\Return.~]"
               chars (intersection %*lost-escapes* '(#\n #\t #\r)))))
  (let ((doubt (%number-doubt)))
    (when (and doubt (not failed-p))
      (%remark "~a" doubt))))

(defun %number-doubt ()
  "Return why PARSE-NUMBER's work in this call may be wrong, or NIL, and start afresh for the next."
  (let ((doubt (and %*point-number* (%doubt-about-points))))
    (setq %*comma-number* nil %*point-number* nil %*sure-point* nil)
    doubt))

(defun %doubt-about-points ()
  (cond (%*comma-number*                ; there was an error, which the model's code may have hidden
         (%join "PARSE-NUMBER refused some numbers. " (%mixed-marks)))
        ((and (not %*sure-point*) (%from-semicolons-p %*point-number*))
         (format nil "PARSE-NUMBER took the point in ~s for a decimal point, but in a table with ~
                      semicolons it may mark thousands. Pass :decimal #\\, if it does, or ~
                      :decimal #\\. if not." %*point-number*))))

(defun %remark-line-ends (path)
  (%remark "~a had CRLF line endings, and now has lines that end in LF. Unless that is meant, ~
            write it again with #\\Return before each newline." path))
