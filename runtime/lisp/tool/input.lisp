;;;; The data that came with the question. Its two variables hold no value between calls, so that
;;;; stdin is read only if a form wants it, and so that we see which calls do: see %LATE-VALUE.

(defvar agent:*files* (%when-read 'agent:*files*)
  "The latest texts from -f or a pipe, each as (name . text).")

(defvar *input* (%when-read '*input*) "The data that was piped to the agent, as a string.")

(defvar %*texts* nil "A list of the list of texts, once the agent has been asked for them.")
(defvar %*lent* nil "Each of the two that this call has read, consed onto the value that it got.")

(defun %when-read (name)
  (%set-note name '%late '%read-data)
  (%missing))

(defun %read-data (name)
  (let* ((texts (car (or %*texts* (setq %*texts* (list (%texts))))))
         (value (cond ((eq name 'agent:*files*) texts) (texts (cdr (car texts))) (t (%missing)))))
    (cdr (car (push (cons name value) %*lent*)))))

(defun %read-new-data-p ()
  (and %*lent* (car %*texts*) t))

(defun %take-back-data ()
  "After a call, empty the two variables again, unless the call has assigned them."
  (dolist (name-and-value (shiftf %*lent* nil))
    (when (eq (%symbol-value (car name-and-value)) (cdr name-and-value))
      (%symbol-value (car name-and-value) (%missing)))))

(defun %renew-data ()
  "Data goes with its question, so it is fetched again when questions are taken away."
  (setf %*texts* nil (%symbol-value 'agent:*files*) (%missing) (%symbol-value '*input*) (%missing))
  nil)
