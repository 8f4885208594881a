;;;; Running the forms of a call, one at a time, and seeing afterwards what they have changed.

(defvar %*source* nil "The top-level form being run, and its text if that is known: (form . text).")
(defvar %*notes* nil "What the result of this call is to say, last first.")

(defun %run-source (source)
  "Run every form in SOURCE, and return the values of the last."
  (when (eq %*keeping* :all)
    (%changed-settings))                ; those were not the doing of SOURCE
  (let ((%*source* nil))
    (%each-form source
                (lambda (form)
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
                  (%note-escapes source)
                  (setq %*source* (cons form (%slice source (%skip-comments source start)
                                                     (%stream-position in))))
                  (setq start (%stream-position in))
                  (setq values (multiple-value-list (funcall function form))))
                (values-list values)))))

(defun %note-escapes (source)
  (let ((characters (%needless-escapes)))
    (dotimes (i (if (eq source %*call-text*) (%size characters) 0))
      (pushnew (%ref characters i) %*lost-escapes*))))

(defun %remark (control &rest arguments)
  (unless %*loading*
    (pushnew (format nil "~?" control arguments) %*notes* :test #'equal)))

(defmacro %problem-with (&body body)
  "Run BODY. Return NIL, or the words of its error."
  `(let ((%*handlers* nil))
     (%catch '%unhandled (progn ,@body nil))))

(defun %after-call ()
  "Return the notes for the result of a call, and whether the skills file needs writing."
  (let ((write-p (eq %*keeping* :all)))
    (when write-p
      (%save-changed-values)
      (dolist (form (%changed-settings))
        (%remark-loss (format nil "The change to ~a" form) "that starts afresh in each run"))
      (%follow-package))
    (when (and %*removals* (%confirm-removals))
      (setq write-p t))
    (values (prog1 (%reverse-onto %*notes* nil) (setq %*notes* nil)) (and write-p %*unsaved*))))
