;;;; The one hook. Whatever changes global state tells %CHANGED, and then the change is saved, or
;;;; the result of the call says that it will not be there in the next run.

(defun %changed (kind subject &rest details)
  "Hear of a change of the given KIND to SUBJECT. A definition or a call is yet to be run."
  (when (and (%namep subject) (gethash subject %*part-labels*))
    (%remark-homeless subject))
  (case kind
    (definition (apply #'%keep-definition subject details))
    (call (apply #'%keep-call subject details))
    (special (apply #'%keep-special subject details))
    (initial-value (apply #'%keep-variable subject details))
    (old-value (%remark-old-value subject))
    (value (when (%nameable-p subject) (%watch-variable subject)))
    (place (when (%nameable-p subject) (apply #'%watch-place subject details)))
    (function (%before-redefining subject (car details)))
    (no-value (when (%note subject '%kept) (%clear-variable subject)))
    (no-function (%keep-removal subject))
    (no-method (unless %*claimed* (%keep-method-removal subject)))
    (t (if %*claimed*
           (push (%base-name subject) %*claimed*)
           (%remark-loss subject "it was not made by a defining form")))))

(defun %remark-loss (what reason)
  (when (eq %*keeping* :all)
    (%remark "~a will not be there in the next run, because ~a." what reason)))

;;; What is never saved. A broken readtable or *READ-BASE* would spoil every later run, so the
;;; library's variables start afresh. To assign one looks just like binding it, so they are compared
;;; after each call. So are the values of LOAD-TIME-VALUE.

(defvar %*settings* nil "Functions that each return a list of a form, if its value has changed.")

(defconstant %unwatched-variables
    '(*package* *gensym-counter* *standard-output* *trace-output* *terminal-io* *query-io*
      *debug-io* agent:*result* agent:*model*)
  "The first is saved, and we change the others ourselves.")

(defun %watch-setting (form reader)
  (unless (%memq form %unwatched-variables)
    (let* ((state (%state-of form reader))
           (check (lambda () (unless (eq state (setq state (%state-of form reader))) (list form)))))
      (setq %*settings* (cons check %*settings*)))))

(defun %state-of (form reader)
  "Return what differs after a change. A variable's stream or random state changes by being used."
  (let ((value (funcall reader)))
    (if (or (consp form) (consp value) (eq (%kind value) 'readtable))
        (%survey-fingerprint (%survey-of value))
        value)))

(defun %changed-settings ()
  "Return the forms of the settings that have changed since this was last asked."
  (%join-lists (%map 'funcall %*settings*)))
