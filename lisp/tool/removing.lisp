;;;; Keeping what the model removes out of the skills file.

(defvar %*removals* nil "Under --eval, functions that record a removal if it has lasted.")

(defun %confirm-removals ()
  (let ((%*keeping* :all))
    (some #'identity (mapcar #'funcall (shiftf %*removals* nil)))))

(defun %keep-removal (name)
  "NAME has lost its function. --eval keeps no new one, so there that counts only if it lasts."
  (if (%keeping-p)
      (%drop-function name)
      (push (lambda () (unless (fboundp name) (%drop-function name) t)) %*removals*)))

(defun %drop-function (name)
  (let ((keys (loop for claim in (%note (car (last (%listify name))) '%claims)
                    for key = (%claim-key claim)
                    when (and (%memq (car key) '(function method)) (equal (second key) name))
                      collect key)))
    (%set-note (%function-symbol name) '%left-out nil)
    (%drop (adjoin `(function ,name) keys :test #'equal) `(fmakunbound ',name))))

(defun %drop (keys statement)
  "Take the definitions of KEYS out of the file. If any must stay, add STATEMENT to undo it."
  (%retire keys)
  (let ((olds (%transfer keys nil)) (name (second (car keys))))
    (unless %*loading*
      (mapc #'%discard olds))
    (when (or %*loading* (not olds) (intersection olds %*pieces*) (%may-define-p name nil))
      (%add-statement statement (%source-text statement)))))

(defun %may-define-p (name except)
  "Might any piece, EXCEPT that one, give a meaning to NAME?"
  (dolist (piece (remove except %*pieces*))
    (let ((form (%piece-form piece)))
      (when (case (%first-atom form)
              ((defun defmacro defvar defparameter setq)
               (and (cddr form) (equal (second form) name)))
              (defmethod nil)
              (t (%mentions-p (last (%listify name)) form nil (eq (%first-atom form) 'setf))))
        (return t)))))

(defun %keep-method-removal (function method)
  (when (and (%keeping-p) (%memq method (%generic-methods (%generic-of function))))
    (destructuring-bind (name qualifiers specializers) (cdr (%method-key method))
      (%drop (list (%method-key method))
             `(ignore-errors             ; the method's own piece may go later
               (remove-method #',name (find-method #',name ',qualifiers ',specializers))))))
  (remove-method function method))
