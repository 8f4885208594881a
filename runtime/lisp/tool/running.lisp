;;;; Running the forms of a call, one at a time, and seeing afterwards what they have changed.

(defvar %*source* nil "The top-level form being run, and its text if that is known: (form . text).")
(defvar %*inner-call-p* nil "Is the call in progress one of a sub-agent, and so inside another?")
(defvar %*notes* nil "What the result of this call is to say, last first.")

(defun %run-source (source)
  "Run every form in SOURCE, and return the values of the last."
  (when (and (eq %*keeping* :all) (not %*inner-call-p*))
    (%changed-settings))                ; those were not the doing of SOURCE
  (let ((%*source* nil))
    (%each-form source
                (lambda (form)
                  (when (cdr %*log*)
                    (%note-unparked-data form))
                  (multiple-value-prog1 (eval form)
                    (when (and (%memq (%first-atom form) '(setq setf)) (%namep (cadr form))
                               (%note (cadr form) '%kept))
                      (%keep-variable (second form) (third form) 'setq)))))))

(defun %each-form (source function)
  "Call FUNCTION on each form in SOURCE, and return its last values."
  (%reading source
            (lambda (in)
              (let ((start 0) (form nil) (values (list nil)))
                (%while (not (eq (setq form (read-preserving-whitespace in nil in)) in))
                  (setq %*source* (cons form (%slice source (%skip-comments source start)
                                                     (%stream-position in))))
                  (setq start (%stream-position in))
                  (setq values (multiple-value-list (funcall function form))))
                (values-list values)))))

(defun %remark (control &rest arguments)
  (unless %*loading*
    (pushnew (format nil "~?" control arguments) %*notes* :test #'equal)))

(defun %warn-user (control &rest arguments)
  (%complain (format nil "~?" control arguments)))

(defmacro %problem-with (&body body)
  "Run BODY. Return NIL, or the words of its error."
  `(let ((%*handlers* nil))
     (%catch '%unhandled (progn ,@body nil))))

(defun %after-call (failed-p)
  "Put what a call has changed into the log. The values are left to the outermost call, since one
around a sub-agent may have bound some."
  (unless %*inner-call-p*
    (when (> (hash-table-count %*watches*) 0)
      (when (or (eq %*keeping* :all) (and %*keeping* (not failed-p)))
        (%save-changed-values))
      (%park-marked-values))
    (when %*lent*
      (%take-back-data))
    (dolist (form (and (eq %*keeping* :all) (%changed-settings)))
      (%remark-loss (format nil "The change to ~a" form) "that starts afresh in each run"))
    (dolist (name (and %*keeping* (not failed-p) %*removals*))
      (unless (fboundp name)
        (let ((%*keeping* :all))
          (%keep-removal name)))))
  (when (eq %*keeping* :all)
    (%follow-package))
  (when %*superseded*
    (%sweep)))
