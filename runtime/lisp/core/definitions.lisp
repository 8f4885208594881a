;;;; Global definitions, macro expansion and EVAL. Whatever changes global state, here or in any
;;;; other file, tells %CHANGED (tool/changes.lisp).

(defun %define (slot form scope)
  "Expand a DEFUN, DEFMACRO or %DEFPRIMITIVE that is too much for the boot code."
  (unless (consp (cdr (cdr form)))
    (%malformed form))
  (let ((name (car (cdr form))) (parameters (car (cdr (cdr form)))) (body (cdr (cdr (cdr form)))))
    (cond ((%library-p scope)
           `(%slot ',name ,slot ,(if (eq slot 2)
                                     (%macro-form name parameters body)
                                     `(%named-lambda nil ,name ,parameters ,@body))))
          ((eq slot 2) `(%define-macro ,@(cdr form)))
          (t `(%define-function ',name (%named-lambda nil ,@(cdr form)))))))

(defmacro %changing ((function &rest arguments) &body body)
  "Run BODY, which is that of FUNCTION. A call with the same ARGUMENTS would repeat its change."
  `(%changed 'call (list ',function ,@arguments) (lambda () ,@body)))

(defun %check-definable (name from-library)
  "NAME is about to be given a meaning, as a type or the like."
  (unless from-library
    (%check-unlocked name)
    (%changed 'meaning name)))

(defun %check-unlocked (name)
  (when (%locked-p name)
    (%package-error (symbol-package name)
                    "~s belongs to the package ~a, and cannot be redefined~:[. Choose another ~
                     name~; in this way. Call SHADOW on it first~]."
                    name (package-name (symbol-package name)) (%unlocked-p name))))

(defun %install (name function macro)
  (let ((symbol (%function-symbol name)))
    (unless (%vacant-p name)
      (%check-unlocked (if (consp name) (car (cdr name)) name)))
    (when (and (%note symbol '%own) (%symbol-function symbol))
      (%changed 'function name (%symbol-function symbol)))
    (%set-note symbol '%own t)
    (%symbol-function symbol function)
    (%symbol-expander symbol macro)
    name))

(defun %define-function (name function)
  (%install name function nil)
  (%changed 'meaning name)
  name)

(defmacro %define-macro (&rest definition)
  `(progn (%install ',(car definition) nil
                    ,(%macro-form (car definition) (cadr definition) (cddr definition)))
          (%note-macro ',definition)
          (%changed 'meaning ',(car definition))
          ',(car definition)))

(defun %proclaim-special (name)
  (unless (eq (%symbol-mark name) '%global)
    (%check-unlocked name)
    (when (constantp name)
      (error "~s is a constant, and cannot be made a variable." name))
    (%changed 'special name (eq (%symbol-mark name) nil))
    (%symbol-mark name '%special)))

(defmacro defvar (name &rest more)
  "Make NAME a special variable, and give it a value if it has none. A docstring may follow."
  (if (%library-p %scope)
      `(progn (%symbol-value ',name ,(car more))
              (%symbol-mark ',name '%global)
              ,(unless (eq (%ref (%name name) 0) #\%)
                 `(%watch-setting ',name (%lambda (%self) 0 nil (%symbol-value ',name)))))
      (%variable-definition name more (and more `(if (boundp ',name)
                                                     (%changed 'old-value ',name)
                                                     ,(%initial-assignment name (car more)))))))

(defmacro defparameter (name value &rest doc)
  "Make NAME a special variable with the given VALUE."
  (%variable-definition name (cons value doc) (%initial-assignment name value)))

(defun %initial-assignment (name form)
  `(progn (%symbol-value ',name ,form) (%changed 'initial-value ',name ',form 'defparameter)))

(defun %variable-definition (name more assignment)
  (when (or (cdr (cdr more)) (and (car (cdr more)) (not (stringp (car (cdr more))))))
    (%program-error "Only a docstring may follow the value of ~s, and not ~s." name (cdr more)))
  (%symbol-value name)
  (%proclaim-special name)
  `(progn (%proclaim-special ',name)
          ,assignment
          ,@(when (cdr more) `((%set-note ',name 'variable ,(car (cdr more)))))
          ',name))

(defmacro defconstant (name value &rest doc)
  "Make NAME a constant with the given VALUE."
  (if (%library-p %scope)
      `(progn (%symbol-value ',name ,value) (%symbol-mark ',name '%constant))
      `(%define-constant ',name ',value ,value ,@doc)))

(defun %define-constant (name form value &optional doc)
  (%check-unlocked name)
  (%check-type doc '(or null string))
  (when (and (constantp name) (not (equalp value (%symbol-value name))))
    (error "The constant ~s is being redefined, from ~s to ~s." name (%symbol-value name) value))
  (%changed 'special name (not (constantp name)))
  (%symbol-value name value)
  (%symbol-mark name '%constant)
  (%changed 'initial-value name form 'defconstant)
  (%set-note name 'variable doc)
  name)

(defmacro define-symbol-macro (name expansion)
  "Make the symbol NAME stand for the form EXPANSION."
  (when (and (not (%library-p %scope)) (%special-p name %scope))
    (%program-error "~s is a special variable, and cannot be made a symbol macro." name))
  `(progn (%check-definable ',name ,(%library-p %scope))
          (%symbol-expansion ',name '(,expansion))
          ',name))

(defun proclaim (specifier)
  "Make a global declaration. Only SPECIAL has an effect."
  (when (eq (car specifier) 'special)
    (mapc #'%proclaim-special (cdr specifier)))
  nil)

(defmacro declaim (&rest specifiers)
  "Proclaim each of SPECIFIERS."
  `(progn ,@(mapcar (lambda (specifier) `(proclaim ',specifier)) specifiers)))

;;; Functions by name

(defun fboundp (name)
  "Return the function or macro called NAME, if there is one."
  (and name (not (eq name t))
       (let ((symbol (%function-symbol name)))
         (or (%symbol-function symbol) (%symbol-expander symbol)))))

(defun fdefinition (name)
  "Return the function called NAME."
  (or (and (fboundp name) (%symbol-function (%function-symbol name)))
      (%library-setter name)
      (error 'undefined-function :name name)))

(defun %library-setter (name)
  (when (and (consp name) (%symbol-setter (second name)))
    (lambda (new &rest arguments)
      (%eval `(setf (,(second name) ,@(mapcar (lambda (object) `',object) arguments)) ',new)))))

(defun symbol-function (symbol)
  "Return the function called SYMBOL."
  (fdefinition symbol))

(defsetf fdefinition %set-function)
(defsetf symbol-function %set-function)

(defun %set-function (name function)
  (%check function functionp function)
  (%install name function nil)
  (%changed 'place name 'fdefinition (lambda () (fdefinition name)))
  function)

(defun fmakunbound (name)
  "Remove the function or macro called NAME, from the saved skills too."
  (let ((known-p (or (fboundp name) (%note (%function-symbol name) '%left-out))))
    (%install name nil nil)
    (%set-note (%function-symbol name) '%generic nil)
    (when known-p
      (%changed 'no-function name))
    name))

(defun compile (name &optional (definition (fdefinition name)))
  "Turn DEFINITION into a function, and call it NAME unless that is NIL."
  (let ((function (if (functionp definition) definition (eval definition))))
    (when name
      (%set-function name function))
    (values (or name function) nil nil)))

;;; Macros

(defun special-operator-p (symbol)
  "Is SYMBOL one of the standard's special operators?"
  (%check symbol symbolp symbol)
  (and (%memq symbol '(block catch eval-when flet function go if labels let let* load-time-value
                       locally macrolet multiple-value-call multiple-value-prog1 progn progv quote
                       return-from setq symbol-macrolet tagbody the throw unwind-protect))
       t))

(defun %expander (name scope)
  (let ((local (%local-operator name scope)))
    (cond (local (and (functionp local) local))
          ((and (%symbol-expander name) (not (%symbol-function name)))
           (unless (or (special-operator-p name) (eq name 'declare))
             (%symbol-expander name))))))

(defun macro-function (name &optional scope)
  "Return the function of a form and an environment that expands the macro NAME."
  (let ((expander (%expander name scope)))
    (and expander (lambda (form scope) (funcall expander form (or scope '(nil)) nil)))))

(defsetf macro-function %set-macro-function)

(defun %set-macro-function (name function)
  (%install name nil (lambda (form scope one) (funcall function form scope)))
  (%changed 'meaning name)
  function)

(defun compiler-macro-function (name &optional scope)
  "Return NIL: the model's compiler macros are not kept."
  nil)

(defun %macro-form-p (form scope)
  (if (consp form)
      (and (%namep (car form)) (%expander (car form) scope))
      (and (%namep form) (%symbol-macro form scope))))

(defvar *macroexpand-hook* 'funcall "What MACROEXPAND-1 calls an expander with.")

(defun macroexpand-1 (form &optional scope)
  "Expand FORM once if it is a macro form. The second value says whether it was."
  (let ((macro (%macro-form-p form scope)))
    (cond ((and (functionp macro) (eq *macroexpand-hook* 'funcall))
           (values (funcall macro form (or scope '(nil)) nil) t))
          ((functionp macro)
           (values (funcall *macroexpand-hook* (macro-function (car form) scope) form scope) t))
          (macro (values (car macro) t))
          (t (values form nil)))))

(defun macroexpand (form &optional scope)
  "Expand FORM until it is no longer a macro form."
  (if (%macro-form-p form scope)
      (values (macroexpand (macroexpand-1 form scope) scope) t)
      (values form nil)))

;;; Evaluation

(defvar %*evaluating* nil "The form that EVAL is at. What is saved of a closure is found in it.")
(defvar %*macros* nil "The name of each saved macro, as often as it was defined, last first.")

(defun eval (form)
  "Run FORM. The forms of a PROGN run one by one, so that each can use the macros before it."
  (cond ((not (and (consp form) (%namep (car form)))) (%eval form))
        ((eq (car form) 'progn)
         (%while (cdr (setq form (cdr form)))
           (eval (car form)))
         (eval (car form)))
        ((and (or (eq (car form) 'eval-when) (%note (car form) '%macro))
              (%symbol-expander (car form)))
         (eval (funcall (%symbol-expander (car form)) form '(nil) nil)))
        ((%memq (car form) '(locally macrolet symbol-macrolet)) (%eval-each form))
        ((and %*unlocked* (%displaces-p form)) (eval (%with-own-name form)))
        (t (%eval-whole form))))

(defun %eval-whole (form)
  (when (eq %*keeping* :all)
    (%save-for-macros form))
  (let ((%*evaluating* form))
    (%eval form)))

(defun %eval-each (form)
  "Run the body of a LOCALLY, MACROLET or SYMBOL-MACROLET one form at a time, each inside a copy."
  (let* ((body (%skip-declarations (if (eq (car form) 'locally) (cdr form) (cddr form))))
         (head (ldiff form body)))
    (%while (cdr body)
      (%eval-whole `(,@head ,(pop body))))
    (%eval-whole `(,@head ,@body))))

(defmacro eval-when (situations &body body)
  "Run BODY if SITUATIONS has :EXECUTE."
  (unless (subsetp situations '(:compile-toplevel :load-toplevel :execute compile load eval))
    (%malformed %form))
  (and (intersection situations '(:execute eval)) `(progn ,@body)))

(defmacro with-compilation-unit (options &body body)
  "Run BODY: there are no warnings to put off."
  `(progn ,@body))

(defmacro load-time-value (form &optional read-only)
  "Run FORM once, when the code around it is analysed."
  (let ((value (eval form)))
    (unless (%library-p %scope)
      (%watch-setting %form (lambda () value)))
    `',value))

(defun constantp (form &optional scope)
  "Is FORM sure to have the same value each time?"
  (cond ((consp form) (eq (car form) 'quote))
        ((%namep form)
         (%symbol-value form)           ; reads the library's definition, which sets the mark
         (or (keywordp form) (eq (%symbol-mark form) '%constant)))
        (t t)))
