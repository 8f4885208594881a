;;;; Keeping what the model defines. Variables are in watching.lisp.

(defun %keeping-p ()
  "Are definitions recorded? Under --eval they must not disturb what is in the file."
  (or %*loading* (not (eq %*keeping* :removals))))

(defun %definer-p (name)
  (and (%namep name) (eq (%symbol-mark name) '%definer)))

(defun %save-for-macros (form)
  "If FORM is a definition that uses macros, save the values that they may read, as they are now."
  (when (and (not %*loading*) (%definitions-p form) (not (%memq (car form) %assigners))
             (some #'cdr (%needs form)))
    (%save-changed-values)))

(defun %keep-definition (form origin function)
  "Run and keep the definition FORM. FUNCTION is its expansion; for ORIGIN see closures.lisp."
  (let* ((name (if (eq (car form) 'defstruct) (%first-atom (second form)) (second form)))
         (text (and (eq (car form) 'defpackage) (%text-as-typed form)))
         (ends-generic-p (and (%memq (car form) '(defun defmacro)) (%generic-p (fboundp name))))
         (value (%claiming function)))
    (cond ((not (%keeping-p)))
          (text (%add-statement form text))
          (t (when ends-generic-p
               (%drop-function name))
             (%place-definition (%defined-keys (car form) name value) form origin function)))
    value))

(defun %defined-keys (definer name value)
  (case definer
    ((defun defmacro define-modify-macro) `((function ,name)))
    (defgeneric `((function ,name)
                  ,@(mapcar #'%method-key (%generic-initial-methods (%generic-p value)))))
    (defmethod (list (%method-key value)))
    (define-symbol-macro `((variable ,name)))
    ((defsetf define-setf-expander) `((setf ,name)))
    (t `((type ,name)))))

(defun %method-key (method)
  (list 'method (%method-name method) (method-qualifiers method) (%method-specializers method)))

(defun %place-definition (keys form origin function)
  (%retire keys)
  (dolist (key keys)
    (setf (%claim-form (%claim-for key)) form))
  (when (eq (car (car keys)) 'type)
    (%keep-type (second (car keys))))
  (%or-left-out keys
    (let ((whole (%with-local-definitions (if (eq (car form) 'defmethod)
                                              (%with-specializers form (car keys))
                                              form)
                                          form origin))
          (variables (%closed-over function)))
      (if variables
          (%keep-enclosed keys whole variables (%enclosing-forms form (car origin)))
          (%place keys whole (%text-as-typed whole))))))

(defun %with-specializers (form key)
  "If the method FORM has an EQL specializer that may change, put in its value from KEY."
  (let* ((parameters (find-if #'listp (cddr form)))
         (new (mapcar (lambda (parameter specializer)
                        (if (and (typep specializer '(cons t (cons (or symbol number character))))
                                 (not (constantp (second (second parameter)))))
                            `(,(car parameter) (eql ',(second specializer)))
                            parameter))
                      parameters (fourth key))))
    (if (every #'eq new parameters)
        form
        (substitute (append new (nthcdr (length new) parameters)) parameters form))))

(defun %keep-type (name)
  "Watch the shared slots of the class NAME, and see that its old instances are written anew."
  (dolist (piece (and (%owner `(type ,name)) (not %*loading*) %*pieces*))
    (when (or (search ":instance " (%piece-text piece)) (search ":stored " (%piece-text piece)))
      (dolist (key (%piece-keys piece))
        (let ((watch (gethash (%claim-for key) %*watches*)))
          (when watch
            (%outdate watch))))))
  (dolist (slot (%shared-slots name))
    (%watch-shared-slots name (%slot-name slot))))

(defun %retire (keys)
  "Stop watching what belonged to the old definitions of KEYS."
  (dolist (key keys)
    (setq %*enclosed* (remove-if (lambda (it) (member key (%enclosed-keys it) :test #'equal))
                                 %*enclosed*))
    (let ((assigned `(fdefinition ,(second key))))
      (when (and (eq (car key) 'function) (remhash (%claim-for assigned) %*watches*))
        (mapc #'%discard (%transfer (list assigned) nil))))))

(defun %text-as-typed (form)
  "Return the text of FORM: the model's own, if the standard syntax reads that as FORM."
  (let ((package *package*))
    (cond ((or %*loading* (not %*keeping*)) "")
          ((and (eq form (car %*source*)) (not (search %crlf (cdr %*source*)))
                (with-standard-io-syntax
                  (let ((*package* package) (*read-eval* nil))
                    (or (search "=(" (cdr %*source*)) ; it may be circular
                        (equal form (ignore-errors (read-from-string (cdr %*source*))))))))
           (cdr %*source*))
          (t (%source-text (%code-copy form))))))

(defmacro %or-left-out (keys &body body)
  `(let ((reason (%problem-with ,@body)))
     (when reason
       (%leave-out ,keys reason))))

(defun %leave-out (keys reason)
  (dolist (key keys)
    (let ((form `(agent:left-out ,(list (car key) (second key)) ,reason)))
      (%remark-loss (second key) reason)
      (%place (list key) form (%source-text form) nil))))

(defmacro agent:left-out (name reason)
  "Stand in the skills file for a variable, or the definition with a key, that could not be saved."
  `(progn (%set-note ',(%function-symbol (if (consp name) (second name) name)) '%left-out
                     ,(format nil "It was left out of the saved skills, because ~a. Any value that ~
                                   was saved before is in a comment in their file."
                              reason))
          ,(if (consp name)
               `(%place '(,name) nil nil)
               `(progn (defvar ,name) (%symbol-value ',name (%missing)))))) ; an older one may stay

(defun %keep-call (call function)
  "Run FUNCTION, which does the work of CALL, a function's name and its arguments. Keep the call."
  (if (or %*claimed* (not (%keeping-p)))
      (funcall function)
      (let* ((form nil) (text nil)      ; made first, as the call may change how its symbols print
             (reason (%problem-with (setq form (%call-form call) text (%source-text form)))))
        (prog1 (%claiming function)
          (if reason
              (%remark-loss (format nil "The effect of ~s" (car call)) reason)
              (%add-statement form text))))))

(defun %call-form (call)
  (let ((arguments (mapcar (lambda (it) (%value-form (if (packagep it) (package-name it) it) nil))
                           (cdr call))))
    (if (consp (car call))
        `(setf (,(second (car call)) ,@(cdr arguments)) ,(car arguments))
        (cons (car call) arguments))))
