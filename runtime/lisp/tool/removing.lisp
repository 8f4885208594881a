;;;; Keeping what the model removes out of the skills file.

(defvar %*removals* nil "Under --eval, functions that record a removal if it has lasted.")

(defun %confirm-removals ()
  (let ((%*keeping* :all))
    (some #'identity (mapcar #'funcall (shiftf %*removals* nil)))))

(defun %drop-variable (name)
  (%set-note name '%left-out nil)
  (%set-note name '%deferred nil)
  (when (%note name '%kept)
    (let ((watch (%watch-variable name)))
      (setf (%watch-loaded-p watch) nil)
      (unless (%keeping-p)
        (push (lambda () (unless (boundp name) (funcall (%watch-writer watch) watch) t))
              %*removals*)))))

(defun %keep-removal (name)
  "NAME has lost its function. --eval keeps no new one, so there that counts only if it lasts."
  (cond ((not (%keeping-p))
         (push (lambda () (unless (fboundp name) (%drop-function name) t)) %*removals*))
        ((%drop-function name))
        ((and (%namep name) (or (%note name '%lent) (%interned (%name name))))
         (%remark-loss (format nil "The removal of ~s" name) "the built-in one comes back"))))

(defun %drop-function (name)
  (let ((keys (loop for claim in (%note (%base-name name) '%method-claims)
                    when (equal (second (%claim-key claim)) name)
                      collect (%claim-key claim))))
    (%set-note (%function-symbol name) '%left-out nil)
    (%drop (cons `(function ,name) keys) `(fmakunbound ',name))))

(defun %drop-method (method)
  (when (%keeping-p)
    (destructuring-bind (name qualifiers specializers) (cdr (%method-key method))
      (%drop (list (%method-key method))
             `(ignore-errors             ; the method's own piece may go later
               (remove-method #',name (find-method #',name ',qualifiers ',specializers)))))))

(defun %drop (keys statement)
  "Take the definitions of KEYS out of the file. If any must stay, add STATEMENT, and be true."
  (%retire keys)
  (let ((olds (%transfer keys nil)) (name (second (car keys))))
    (unless %*loading*
      (mapc #'%discard olds))
    (when (or %*loading* (not olds) (intersection olds %*pieces*) (%may-define-p name nil))
      (%add-statement statement (%source-text statement))
      t)))

(defun %may-define-p (name except)
  "Might any piece, EXCEPT that one, give a meaning to NAME?"
  (dolist (piece (remove except %*pieces*))
    (let ((form (%piece-form piece)))
      (when (case (%first-atom form)
              ((defun defmacro defvar defparameter setq)
               (and (cddr form) (equal (second form) name)))
              (defmethod nil)
              (t (%mentions-p (list (%base-name name)) form nil t)))
        (return t)))))
