;;;; Boot: %EXPAND, and on the way DEFUN and DEFMACRO, made out of the machine's forms alone.
;;;; Each definition in lisp/, this one too, is read when it is first needed. So the order of the
;;;; files is only a reading order, and a definition must not need itself in order to be read.
;;;;
;;;; Beside QUOTE, IF, PROGN, SETQ and FUNCALL, the evaluator in main.rs knows:
;;;;   (%let (name...) (value...) body)      (%lambda (self name...) required rest-p body)
;;;;   (%while test form...)                 (%in-scope scope form)
;;;;   (%block tag form)  (%throw tag form)  (%protect form cleanup)  (%all form), a list of values
;;;; A %BLOCK catches what is thrown to its tag, but a tail call leaves it first.
;;;;
;;;; A symbol has nine slots: 0 value, 1 function, 2 macro, 3 primitive, 4 SETF expander, 5 type,
;;;; 6 symbol macro, 7 a mark (special, constant, lambda keyword or definer), and 8 notes.
;;;; Only this file needs the numbers: records.lisp gives them names.
;;;;
;;;; A scope lists the variables in sight, among entries (kind name meaning) for local functions,
;;;; blocks and the like. It ends in T for the library's code and in NIL for the model's.
;;;;
;;;; Names that start with % are the library's own: the model's %FOO is another symbol. The
;;;; machine finds a definition by the parenthesis that starts its line, so nothing else may have
;;;; one there. A %DEFFAMILY writes many definitions at once: machine/family.rs has an example.

(%slot '%expand 1
  (progn
    (%slot '&optional 7 '&) (%slot '&rest 7 '&) (%slot '&body 7 '&) (%slot '&key 7 '&)
    (%slot '&aux 7 '&) (%slot '&whole 7 '&) (%slot '&environment 7 '&)
    (%let (names) ('(defun defmacro defstruct defclass defgeneric defmethod define-condition deftype
                     defsetf define-setf-expander define-modify-macro define-symbol-macro
                     defpackage))
      (%while names
        (%slot (car names) 7 '%definer)
        (setq names (cdr names))))

    (%slot 'list 1
           (%lambda ((list (&rest objects) "Return a list of OBJECTS.") objects) 0 t objects))

    (%slot '%library-p 1
           (%lambda (self scope) 1 nil (car (last scope))))

    ;; The %LAMBDA for a definition whose lambda list is at most (name... &rest name), or else NIL.
    ;; A function's "self" is (name lambda-list docstring), which is how it knows these.
    (%slot '%plain-lambda 1
           (%lambda (self name parameters body) 3 nil
             (%let (names rest count) ((cons nil nil) parameters 0)
               (%let (tail doc) (names (if (cdr body) (eq (%kind (car body)) t) nil))
                 (progn
                   (%while (if (%namep (car rest)) (eq (eq (%slot (car rest) 7) '&) nil) nil)
                     (setq tail (%set-cdr tail (cons (car rest) nil)))
                     (setq count (+ count 1))
                     (setq rest (cdr rest)))
                   (%set-cdr tail (cdr rest))
                   (%set-car names (funcall 'list name parameters (if doc (car body) nil)))
                   (if (if (if (eq (car rest) '&rest) t (eq (car rest) '&body))
                           (cdr (cdr rest))
                           rest)
                       nil
                       (funcall 'list '%lambda names count (consp rest)
                                (if (cdr (if doc (cdr body) body))
                                    (cons 'progn (if doc (cdr body) body))
                                    (car (if doc (cdr body) body))))))))))

    ;; DEFUN, DEFMACRO and %DEFPRIMITIVE differ in the slot that they fill. A macro is a function
    ;; of %FORM, %SCOPE and %ONE, and the library's macros may use those three names.
    (%slot '%definer 1
           (%lambda (self slot) 1 nil
             (%lambda ((definer (name lambda-list &body body) "Define NAME.") form scope one) 3 nil
               (%let (plain) ((if (funcall '%library-p scope)
                                  (funcall '%plain-lambda (car (cdr form)) (car (cdr (cdr form)))
                                           (cdr (cdr (cdr form))))
                                  nil))
                 (if plain
                     (funcall 'list '%slot (funcall 'list 'quote (car (cdr form))) slot
                              (if (eq slot 2)
                                  (funcall 'list '%lambda
                                           (cons (car (car (cdr plain))) '(%form %scope %one)) 3 nil
                                           (funcall 'list '%apply plain '(cdr %form)))
                                  plain))
                     (funcall '%define slot form scope))))))
    (%slot 'defun 2 (funcall '%definer 1))
    (%slot 'defmacro 2 (funcall '%definer 2))
    (%slot '%defprimitive 2 (funcall '%definer 3))

    ;; Last, %EXPAND itself, which the machine calls for each form that it does not know. A macro
    ;; that returns the form has declined, and leaves a call: that is all that a compiler macro is.
    (%lambda (self form scope one) 3 nil
      (if (if (consp form) (%namep (car form)) nil)
          (%let (local macro)
                ((if (%slot (car form) 8) (funcall '%local-operator (car form) scope) nil)
                 (%slot (car form) 2))
            (if local
                (funcall '%expand-local local form scope)
                (%let (new) ((if macro (funcall macro form scope (eq one 1)) form))
                  (if (if (eq new form) t (%slot (car form) 7))
                      (if (funcall '%library-p scope)
                          (if (eq new form)
                              (cons 'funcall (cons (cons 'quote (cons (car form) nil))
                                                   (cdr form)))
                              new)
                          (funcall '%expand-for-model form new scope))
                      new))))
          (funcall '%expand-other form scope)))))
