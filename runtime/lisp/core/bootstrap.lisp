;;;; Bootstrap: backquote, the conditionals and the rest of %EXPAND. Everything else is written
;;;; with these, so they are written with the machine's forms alone, and with each other in order.

;;; Lists

(defun %reverse-onto (list tail)
  (%while list
    (setq tail (cons (car list) tail))
    (setq list (cdr list)))
  tail)

(defun %map (function list)
  (%map-all nil function list nil))

(defun %progn (forms)
  (if (cdr forms) (cons 'progn forms) (car forms)))

(defun %temp ()
  "Return a variable that nobody else can name."
  (%symbol "#:G"))

;;; Backquote. `(a ,b ,@c) reads as (%quasi (a (%unquote b) (%splice c))), and expands into
;;; (cons 'a (cons b c)). In nested backquotes the innermost is expanded first.

(defun %backquote (template)
  (if (consp template)
      (if (eq (car template) '%unquote)
          (car (cdr template))
          (if (eq (car template) '%quasi)
              (%backquote (%backquote (car (cdr template))))
              (%backquote-cons (car template) (%backquote (cdr template)))))
      (if (eq (%kind template) nil)
          (list 'coerce (%backquote (coerce template 'list)) ''vector)
          (if template (list 'quote template) nil))))

(defun %backquote-cons (item rest)
  (if (if (consp item) (eq (car item) '%splice) nil)
      (if (%splices-p (car (cdr item)))
          (list 'append (car (cdr item)) rest)
          (if rest (list '%append (car (cdr item)) rest) (car (cdr item))))
      (list (if (%splices-p item) 'list* 'cons) (%backquote item) rest)))

(defun %splices-p (form)
  "Will an outer backquote turn FORM into any number of forms, as it does with ,,@forms?"
  (if (consp form)
      (if (eq (car form) '%unquote) (%splices-p (car (cdr form))) (eq (car form) '%splice))
      nil))

(defmacro %quasi (template)
  (%backquote template))

;;; From here on there is backquote.

(defmacro when (test &body body)
  "Run BODY if TEST is true."
  `(if ,test ,(%progn body) nil))

(defmacro unless (test &body body)
  "Run BODY if TEST is false."
  `(if ,test nil ,(%progn body)))

(defmacro and (&rest forms)
  "Run FORMS until one is false, and return the last value."
  (if forms (%and-form forms) t))

(defun %and-form (forms)
  (if (cdr forms) `(if ,(car forms) ,(%and-form (cdr forms)) nil) (car forms)))

(defmacro or (&rest forms)
  "Run FORMS until one is true, and return its value."
  (if (cdr forms)
      (if (%truth-form-p (car forms))
          `(if ,(car forms) t (or ,@(cdr forms)))
          (if (if (%namep (car forms)) (%memq (car forms) %scope) nil)
              `(if ,(car forms) ,(car forms) (or ,@(cdr forms)))
              `(%let (%or) (,(car forms)) (if %or %or (or ,@(cdr forms))))))
      (car forms)))

(defun %truth-form-p (form)
  (if (consp form) (%memq (car form) '(eq not null consp < > = <= >= %fixnump floatp)) nil))

(defmacro cond (&rest clauses)
  "Run the first clause (test form...) whose test is true."
  (%cond-form clauses))

(defun %cond-form (clauses)
  (when clauses
    (unless (car clauses)
      (%malformed (cons 'cond clauses)))
    (if (cdr (car clauses))
        (if (eq (car (car clauses)) t)
            (%progn (cdr (car clauses)))
            `(if ,(car (car clauses)) ,(%progn (cdr (car clauses))) ,(%cond-form (cdr clauses))))
        `(or ,(car (car clauses)) ,(%cond-form (cdr clauses))))))

(defmacro define-compiler-macro (name parameters &body body)
  "Give a function a faster expansion. The model's own are ignored, as the standard allows."
  (if (%library-p %scope)
      (%let (expander) ((%plain-lambda name parameters body)) ; (%lambda names required rest-p body)
        `(%symbol-expander ',name (%lambda (self %form %scope %one) 3 nil
                                    (if (%fits-p (cdr %form) ,(car (nthcdr 2 expander))
                                                 ,(car (nthcdr 3 expander)))
                                        (%apply ,expander (cdr %form))
                                        %form))))
      `',name))

(defun %fits-p (arguments required rest-p)
  (%while (consp arguments)
    (setq required (- required 1))
    (setq arguments (cdr arguments)))
  (if arguments nil (if rest-p (< required 1) (eq required 0))))

(defmacro %catch (tag form)
  "A %BLOCK that lasts through any tail call in FORM."
  `(%block ,tag (%protect ,form nil)))

(defmacro %missing-p (value)
  "Is VALUE the mark of a missing argument, or of an unbound variable or slot?"
  `(eq ,value ',(%kind nil)))

(defmacro %missing ()
  `',(%kind nil))

;;; The machine hands its own forms to these macros when they do not have the shape that it knows.

(defmacro if (test then &rest else)
  "Run THEN if TEST is true, and otherwise ELSE."
  (if else (%malformed %form) `(if ,test ,then nil)))

(defmacro progn (&rest forms)
  "Run FORMS in order, and return the values of the last."
  (if forms (%malformed %form) nil))

(defmacro quote (&rest object)
  "Return OBJECT without evaluating it."
  (%malformed %form))

(define-compiler-macro funcall ()
  (%malformed %form))

(defun %malformed (form)
  (%program-error "The form ~s is malformed." form))

;;; Scopes

(defun %note (symbol key)
  "Return what the library has noted about SYMBOL under KEY."
  (cdr (%assoc key nil nil (%symbol-notes symbol))))

(defun %set-note (symbol key value)
  (%let (note) ((%assoc key nil nil (%symbol-notes symbol)))
    (progn (if note
               (%set-cdr note value)
               (%symbol-notes symbol (cons (cons key value) (%symbol-notes symbol))))
           value)))

(defsetf %note %set-note)

(defun %scope-entry (kind name scope)
  "Return the innermost (KIND NAME meaning) in SCOPE."
  (%while (if (consp (car scope))
              (if (eq (car (car scope)) kind) (eq (eq (car (cdr (car scope))) name) nil) t)
              (cdr scope))
    (setq scope (cdr scope)))
  (if (cdr scope) (car scope) nil))

(defmacro %with (entries &body body)
  "Run BODY with ENTRIES added to its scope."
  `(%in-scope ,(append entries %scope) ,(%progn body)))

(defun %local-operator (name scope)
  "Return the expander of a local macro, or a form that gives a local function."
  (car (cdr (cdr (%scope-entry '%operator name scope)))))

(defun %expand-local (meaning form scope)
  (if (functionp meaning)
      (funcall meaning form scope nil)
      (cons 'funcall (cons meaning (cdr form)))))

(defun %expand-other (form scope)
  "Expand a symbol that is not a local variable, or a list that does not start with a name."
  (cond ((consp form) (%expand-lambda-call form))
        ((eq (%ref (%name form) 0) #\:) `',form)
        (t (%expand-variable form (%symbol-macro form scope)))))

(defun %expand-variable (name macro)
  (%symbol-value name)                  ; reads the library's definition, which sets the mark
  (cond (macro (car macro))
        ((eq (%symbol-mark name) '%constant) `',(%symbol-value name))
        ((and (eq (%symbol-mark name) '%global) (eq (%missing-p (%symbol-value name)) nil)
              (eq (%note name '%late) nil))
         `(%symbol-value ',name))
        (t `(%let (%value) ((%symbol-value ',name))
              (if (%missing-p %value) (%late-value ',name) %value)))))

(defun %symbol-macro (name scope)
  "If NAME is a symbol macro in SCOPE, return a list of its expansion."
  (if (%memq name scope)
      nil
      (%let (entry) ((%scope-entry '%symbol-macro name scope))
        (if entry (cdr (cdr entry)) (%symbol-expansion name)))))

(defun %expand-lambda-call (form)
  (if (and (consp (car form)) (eq (car (car form)) 'lambda))
      (cons 'funcall form)
      `(%program-error "Illegal function call: ~s is not a function's name, in ~s."
                       ',(car form) ',form)))

(defun %expand-for-model (form expansion scope)
  "Finish expanding one of the model's forms: report its definitions, and check its calls."
  (cond ((or (eq (car form) 'funcall) (eq (%fits-p (cdr form) 0 t) nil)) (%malformed form))
        ((eq expansion form) (%model-call (car form) (cdr form)))
        ((eq (%symbol-mark (car form)) '%definer)
         `(%changed 'definition ',form ',(cons %*evaluating* scope)
                    (%lambda (%self) 0 nil ,expansion)))
        (t expansion)))

(defun %model-call (name arguments)
  ;; A standard name that is missing may be meant as a macro: blame it, and not its arguments.
  (if (or (%symbol-function name) (eq (%locked-p name) nil) (%unlocked-p name))
      `(funcall ',name ,@arguments)
      `(fdefinition ',name)))
