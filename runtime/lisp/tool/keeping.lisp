;;;; Keeping what the model defines and removes. Variables are in variables.lisp.

(defvar %*claimed* nil "While a definition or a call runs that is saved whole: the names it makes.")
(defvar %*unkept* nil "Under --eval, the names that have been defined, and so are not in the log.")
(defvar %*removals* nil "Under --eval, the functions that have been removed.")

(defconstant %assigners '(defvar defparameter defconstant setq setf))

(defun %keeping-p ()
  "Do new definitions go into the log? Under --eval they must not disturb what is there."
  (or %*loading* (not (eq %*keeping* :changes))))

(defun %definer-p (name)
  (and (%namep name) (eq (%symbol-mark name) '%definer)))

(defun %definitions-p (form)
  "Does FORM define things, and do nothing else?"
  (case (and (consp form) (car form))
    (progn (every #'%definitions-p (cdr form)))
    ((let let* flet labels macrolet symbol-macrolet eval-when)
     (and (cddr form) (every #'%definitions-p (%skip-declarations (cddr form)))))
    ((setq setf) (not (cdddr form)))
    ((defvar defparameter defconstant declaim makunbound agent:left-out agent:when-needed) t)
    (t (and (consp form) (%definer-p (car form))))))

(defun %save-for-macros (form)
  "If FORM is a definition that uses macros, save the values that they may read, as they are now."
  (when (and %*macros* (not %*loading*) (%definitions-p form) (not (%memq (car form) %assigners))
             (%run-by form))
    (%save-changed-values)))

(defun %keep-definition (form origin function)
  "Run and keep the definition FORM. FUNCTION is its expansion; for ORIGIN see closures.lisp."
  (let* ((name (if (eq (car form) 'defstruct) (%first-atom (second form)) (second form)))
         (text (and (eq (car form) 'defpackage) (%text-as-typed form)))
         (%*claimed* (list (%base-name name))))
    (when (%memq (car form) '(defstruct defclass define-condition))
      (%before-redefining name nil))
    (let ((value (funcall function)))
      (cond ((not (%keeping-p)) (push name %*unkept*))
            (text (%place-package-change text))
            (t (%place-definition (%defined-keys (car form) name value) form origin function)))
      value)))

(defun %defined-keys (definer name value)
  (case definer
    ((defun defmacro define-modify-macro) (%function-keys name))
    (defgeneric `((function ,name)
                  ,@(mapcar #'%method-key (%generic-initial-methods (%generic-p value)))))
    (defmethod (list (%method-key value)))
    (define-symbol-macro `((variable ,name)))
    ((defsetf define-setf-expander) `((setf ,name)))
    (t `((type ,name)))))

(defun %function-keys (name)
  "Return the keys of all that gives NAME a function now: its methods too, or a SETF."
  (let ((keys (list `(function ,name))))
    (dolist (entry (%note (%base-name name) '%entries) (reverse keys))
      (dolist (key (%entry-keys entry))
        (when (and (%memq (car key) '(method fdefinition)) (equal (second key) name))
          (pushnew key keys :test #'equal))))))

(defun %method-key (method)
  (list 'method (%method-name method) (method-qualifiers method) (%method-specializers method)))

(defun %place-definition (keys form origin function)
  (%retire keys)
  (%give-alias (second (car keys)))
  (dolist (slot (and (eq (car (car keys)) 'type) (%shared-slots (second (car keys)))))
    (%watch-shared-slot (second (car keys)) (%slot-name slot)))
  (%or-left-out keys
    (let ((whole (%with-local-definitions (%with-specializers form (car keys)) form origin))
          (definitions (mapcar (lambda (key) (cons key form)) keys))
          (variables (%closed-over function)))
      (if variables
          (%keep-enclosed definitions whole variables (%enclosing-forms form (car origin)))
          (%place definitions whole (%text-as-typed whole) %*claimed*)))))

(defun %with-specializers (form key)
  "If FORM is a method with an EQL specializer that may change, put in its value from KEY."
  (let* ((parameters (and (eq (car form) 'defmethod) (find-if #'listp (cddr form))))
         (new (mapcar (lambda (parameter specializer)
                        (if (and (typep specializer '(cons t (cons (or symbol number character))))
                                 (not (constantp (second (second parameter)))))
                            `(,(car parameter) (eql ',(second specializer)))
                            parameter))
                      parameters (fourth key))))
    (if (every #'eq new parameters)
        form
        (substitute (append new (nthcdr (length new) parameters)) parameters form))))

(defun %retire (keys)
  "Stop watching what belonged to the old definitions of KEYS."
  (setq %*enclosed* (remove-if (lambda (it) (intersection (mapcar #'car (%enclosed-definitions it))
                                                          keys :test #'equal))
                               %*enclosed*))
  (when (eq (car (car keys)) 'function)
    (remhash `(fdefinition ,(second (car keys))) %*watches*)))

(defun %text-as-typed (form)
  "Return the text of FORM: the model's own, if the standard syntax reads that as FORM."
  (let ((package *package*) (typed (cdr %*source*)))
    (cond ((or %*loading* (not %*keeping*)) "")
          ((and (eq form (car %*source*)) (not (search %crlf typed)) (equal (%masked typed) typed)
                (with-standard-io-syntax
                  (let ((*package* package) (*read-eval* nil))
                    (or (search "=(" typed) ; it may be circular
                        (equal form (ignore-errors (read-from-string typed)))))))
           typed)
          (t (%source-text (%code-copy form))))))

(defmacro %or-left-out (keys &body body)
  `(let ((reason (%problem-with ,@body)))
     (when (and reason (not (%keeping-p)))
       (error "~a" reason))
     (dolist (key (and reason ,keys))
       (%remark-loss (second key) reason)
       (%place `((,key)) nil (%source-text `(agent:left-out (,(car key) ,(second key)) ,reason))))))

(defmacro agent:left-out (name reason)
  "Stand in the skills file for a variable, or the definition with a key, that could not be saved."
  `(progn ,(if (consp name)
               `(%place '((,name)) nil nil)
               `(progn (defvar ,name) (%clear-variable ',name))) ; an older value may be in the log
          (%set-note ',(%base-name name) '%left-out
                     ,(format nil "It was left out of the saved skills, because ~a. Any value that ~
                                   was saved before is in a comment in their file."
                              reason))))

(defun %keep-call (call function)
  "Run FUNCTION, which does the work of CALL, a function's name and its arguments. Keep the call."
  (if (or %*claimed* (not (%keeping-p)))
      (funcall function)
      (let* ((form nil) (text nil)      ; made first, as the call may change how its symbols print
             (reason (%problem-with (setq form (%call-form call) text (%source-text form))))
             (%*claimed* (list nil)))
        (prog1 (funcall function)
          (cond (reason (%remark-loss (format nil "The effect of ~s" (car call)) reason))
                (t (%place-package-change text (butlast %*claimed*))))))))

(defun %call-form (call)
  (let ((arguments (mapcar (lambda (it) (%value-form (if (packagep it) (package-name it) it) nil))
                           (cdr call))))
    (if (consp (car call))
        `(setf (,(second (car call)) ,@(cdr arguments)) ,(car arguments))
        (cons (car call) arguments))))

;;; Removals

(defun %keep-removal (name)
  "NAME has lost its function. --eval keeps no new one, so there that counts only if it lasts."
  (cond ((not (%keeping-p)) (push name %*removals*))
        (t (%set-note (%function-symbol name) '%left-out nil)
           (%place-removal (%function-keys name) `(fmakunbound ',name))
           (when (and (%namep name) (or (%note name '%lent) (%interned (%name name))))
             (%remark-loss (format nil "The removal of ~s" name) "the built-in one comes back")))))

(defun %keep-method-removal (method)
  (when (%keeping-p)
    (destructuring-bind (name qualifiers specializers) (cdr (%method-key method))
      (%place-removal (list (%method-key method))
                    `(ignore-errors       ; the method's own entry may be removed later
                      (remove-method #',name (find-method #',name ',qualifiers ',specializers)))))))

(defun %place-removal (keys form)
  "Take the definitions of KEYS out of the log. If any must stay, FORM follows them for good."
  (%retire keys)
  (let ((entry (%place (mapcar #'list keys) nil (%source-text form))))
    (unless %*loading*
      (%sweep)
      (if (intersection (%note (%base-name (second (car keys))) '%entries)
                        (append (remove entry %*log*) %*users-log*))
          (setf (%entry-kind entry) :other)
          (%remove-entry entry)))))
