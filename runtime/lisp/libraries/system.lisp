;;;; Going through the door in door/, and the environment.

(defun %failure-p (reply)
  "Is REPLY from the door a failure, (:kind words)? A refusal is always an error."
  (when (and (consp reply) (keywordp (first reply)))
    (or (not (eq (first reply) :refused)) (error "~a" (second reply)))))

(defun %getenv (name)
  (let ((value (%door "env" (%simple name))))
    (and value (not (%failure-p value)) (values (%decode value)))))

(defun sb-ext:exit (&rest options)
  "Signal an error: a form cannot end the agent."
  (error "A form cannot exit the agent. To finish, give your answer."))

(defun sb-ext:quit (&rest options) "Like SB-EXT:EXIT." (sb-ext:exit))
(defun uiop:quit (&rest options) "Like SB-EXT:EXIT." (sb-ext:exit))
(defun sb-ext:gc (&rest options) "Return NIL: memory is freed as soon as it is let go." nil)

(defun ql:quickload (systems &key silent verbose)
  "Return the list of SYSTEMS if they are all built in. Nothing can be downloaded."
  (let ((known '("dexador" "quri" "shasht" "uiop" "asdf" "cl-ppcre" "alexandria" "split-sequence"
                 "babel" "cl-base64")))
    (dolist (system (%listify systems) (%listify systems))
      (unless (member system known :test #'string-equal)
        (error "The library ~(~a~) is not available, and none can be loaded. Built in are ~
                ~{~a~^, ~}: use dexador for HTTP and shasht for JSON."
               system (remove "asdf" known :test #'equal))))))

(defvar *modules* nil "The names that PROVIDE has been given.")

(defun require (name &optional pathname)
  "Like QL:QUICKLOAD, unless NAME has been provided, but return NIL."
  (unless (member name *modules* :test #'string=)
    (ql:quickload name))
  nil)

(defun provide (name)
  "Add NAME to *MODULES*, and return true."
  (pushnew (string name) *modules* :test #'string=)
  t)
