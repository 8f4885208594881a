;;;; Keeping what the model defines. Variables are in watching.lisp.

(defun %keeping-p ()
  "Are definitions recorded? Under --eval they must not disturb what is in the file."
  (or %*loading* (not (eq %*keeping* :removals))))

(defun %definer-p (name)
  (and (%namep name) (eq (%symbol-mark name) '%definer)))

(defun %save-for-macros (form)
  "If FORM is a definition whose macros read variables, put those in the file as they are now."
  (when (and (not %*loading*) (%definitions-p form) (not (%memq (car form) %assigners))
             (some (lambda (need) (and (cdr need) (assoc 'variable (%piece-keys (car need)))))
                   (%needs form)))
    (%save-changed-values t)))

(defun %keep (form origin function)
  "Run and keep the definition FORM. FUNCTION is its expansion; for ORIGIN see closures.lisp."
  (let* ((name (if (eq (car form) 'defstruct) (%first-atom (second form)) (second form)))
         (kind (case (car form)
                 ((defun defmacro defgeneric define-modify-macro) 'function)
                 (define-symbol-macro 'variable)
                 ((defsetf define-setf-expander) 'setf)
                 ((defmethod defpackage) nil)
                 (t 'type)))
         (text (and (eq (car form) 'defpackage) (%text-as-typed form)))
         (methods (%methods-of name))
         (value (funcall function)))
    (cond ((not (%keeping-p)))
          (text (%add-statement form text))
          (t (when (and methods (eq kind 'function) (not (eq (car form) 'defgeneric)))
               (%drop-function name))
             (%keep-definition (append (and kind `((,kind ,name)))
                                       (mapcar #'%method-key
                                               (set-difference (%methods-of name) methods)))
                               form origin function)))
    value))

(defun %methods-of (name)
  (let ((generic (and (or (%namep name) (eq (%first-atom name) 'setf))
                      (%generic-p (fboundp name)))))
    (and generic (%generic-methods generic))))

(defun %method-key (method)
  (list 'method (%method-name method) (method-qualifiers method) (%method-specializers method)))

(defun %keep-definition (keys form origin function)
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
    (when (search ":instance " (%piece-text piece))
      (dolist (key (%piece-keys piece))
        (let ((watch (gethash (%claim-for key) %*watches*)))
          (when watch
            (setf (%watch-fingerprint watch) t))))))
  (dolist (slot (and (find-class name nil) (%class-direct-slots (find-class name))))
    (when (%slot-cell slot)
      (%watch-shared-slots name (%slot-name slot)))))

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
          ((and (eq form (car %*source*))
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
                     ,(format nil "It was left out of the saved skills, because ~a." reason))
          ,(if (consp name) `(%place '(,name) nil nil) `(%proclaim-special ',name))))

(defun %keep-call (name &rest arguments)
  "Call the function NAME, which changes a package, and keep the call."
  (let* ((form (cons name (mapcar #'%value-form arguments))) (text (%source-text form)))
    (prog1 (apply name arguments)
      (when (%keeping-p)
        (%add-statement form text)))))
