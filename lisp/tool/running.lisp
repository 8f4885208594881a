;;;; Running the forms of a call, one at a time.

(defvar %*source* nil "The top-level form being run, and its text if that is known: (form . text).")

(defun %run-source (source)
  "Run every form in SOURCE, and return the last value."
  (let ((%*source* nil))
    (%each-form source
                (lambda (form)
                  (prog1 (eval form)
                    (when (and (%memq (%first-atom form) '(setq setf)) (%namep (cadr form)))
                      (%keep-variable 'setq (second form) (third form))))))))

(defun %each-form (source function)
  "Call FUNCTION on each form in SOURCE, and return the last value."
  (let ((in (%input-stream source 0)) (start 0) (form nil) (value nil))
    (%while (not (eq (setq form (read-preserving-whitespace in nil in)) in))
      (setq %*source*
            (cons form (%slice source (%skip-comments source start) (%stream-position in))))
      (setq start (%stream-position in))
      (setq value (funcall function form)))
    value))
