;;;; Variables: LET, special variables, assignment, symbol macros and multiple values.

(defun %special-p (name scope)
  "Is NAME special? The library is blind to what the model has proclaimed."
  (unless (%namep name)
    (%program-error "~s cannot be used as a variable." name))
  (%symbol-value name)
  (%let (kind) ((%symbol-mark name))
    (cond ((eq kind nil) nil)
          ((eq kind '%global) t)
          ((%library-p scope) nil)
          ((eq kind '%constant) (%program-error "~s is a constant, and cannot be bound." name))
          (t (eq kind '%special)))))

(defun %check-variables (names)
  "Refuse NAMES, which one of the model's forms binds together, if any is a keyword or repeats."
  (%while names
    (when (keywordp (car names))
      (%program-error "~s is a keyword, and cannot be used as a variable." (car names)))
    (when (%memq (car names) (cdr names))
      (%program-error "The variable ~s is bound more than once." (car names)))
    (setq names (cdr names))))

(defun %declaration-p (form)
  (and (consp form) (eq (car form) 'declare)))

(defun %option-arguments (key options)
  "Return the arguments of all the OPTIONS that start with KEY."
  (when options
    (append (and (eq (car (car options)) key) (cdr (car options)))
            (%option-arguments key (cdr options)))))

(defun %declared-special (body)
  (when (%declaration-p (car body))
    (%option-arguments 'special (%option-arguments 'declare (%declarations body)))))

(defun %skip-declarations (body)
  (%while (%declaration-p (car body))
    (setq body (cdr body)))
  body)

(defun %declarations (body)
  (ldiff body (%skip-declarations body)))

(defmacro declare (&rest specifiers)
  "Only SPECIAL declarations have an effect."
  nil)

(defmacro %hiding (names form)
  "Run FORM out of sight of the local variables NAMES."
  `(%in-scope ,(remove-if (lambda (entry) (and (%namep entry) (%memq entry names))) %scope) ,form))

(defun %bind-special (name value form)
  ;; WRITE-JSON indents unless it is told not to, so it must know this binding from the default.
  (when (eq name '*print-pretty*)
    (setq form (%bind-special '%*pretty-chosen* t form)))
  `(%let (%old) ((%symbol-value ',name))
     (%protect (progn (%symbol-value ',name ,value) ,form) (%symbol-value ',name %old))))

(defmacro let (bindings &body body)
  "Bind variables to values that are all computed first, and run BODY."
  (%let (specials form names values)
        ((%declared-special body) (%progn (%skip-declarations body)) nil nil)
    (progn
      (when specials
        (setq form `(%hiding ,specials ,form)))
      (unless (%library-p %scope)
        (%check-variables (%map '%first-atom bindings)))
      (setq bindings (%reverse-onto bindings nil))
      (%while bindings
        (%let (name value) ((car bindings) nil)
          (progn
            (when (consp name)
              (when (cdr (cdr name))
                (%program-error "The binding ~s is malformed." name))
              (setq value (car (cdr name)))
              (setq name (car name)))
            (when (or (%special-p name %scope) (%memq name specials))
              (%let (temp) ((%temp))
                (progn (setq form (%bind-special name temp form))
                       (setq name temp))))
            (setq names (cons name names))
            (setq values (cons value values))))
        (setq bindings (cdr bindings)))
      `(%let ,names ,values ,form))))

;; Literals depend on nothing, so they are bound along with what comes before them, which is faster.
(defmacro let* (bindings &body body)
  "Bind variables one after another, and run BODY."
  (let ((group (list (car bindings))) (names (list (%first-atom (car bindings)))) (rest bindings))
    (%while (and (setq rest (cdr rest))
                 (%literal-p (and (consp (car rest)) (car (cdr (car rest)))))
                 (eq (%memq (%first-atom (car rest)) names) nil))
      (setq names (cons (%first-atom (car rest)) names))
      (setq group (cons (car rest) group)))
    (if rest
        `(let ,(%reverse-onto group nil)
           ,@(when (%declaration-p (car body))
               `((declare (special ,@(intersection (%declared-special body) names)))))
           (let* ,rest ,@body))
        `(let ,bindings ,@body))))

(defun %literal-p (form)
  (if (consp form) (eq (car form) 'quote) (eq (%namep form) nil)))

(defun %first-atom (spec)
  (if (consp spec) (car spec) spec))

(defmacro locally (&body body)
  "Run BODY, which may start with declarations."
  `(let () ,@body))

(defmacro the (type form)
  "Return the values of FORM. TYPE is taken on trust."
  form)

(defmacro setq (&rest pairs)
  "Assign each variable in PAIRS the value that follows it."
  (let ((name (car pairs)) (value (car (cdr pairs))))
    (cond ((eq pairs nil) nil)
          ((eq (cdr pairs) nil) (%malformed %form))
          ((cdr (cdr pairs)) `(progn (setq ,name ,value) (setq ,@(cdr (cdr pairs)))))
          ((%special-assignment-p name) `(%symbol-value ',name ,value))
          ((%symbol-macro name %scope) `(setf ,(car (%symbol-macro name %scope)) ,value))
          (t `(set ',name ,value)))))

(defun %special-assignment-p (name)
  (unless (%namep name)
    (%program-error "~s is not a variable, and cannot be assigned." name))
  (%symbol-value name)
  (%memq (%symbol-mark name) '(%global %special)))

(defmacro psetq (&rest pairs)
  "Like SETQ, but compute all the values before assigning any."
  `(psetf ,@pairs))

(defmacro symbol-macrolet (bindings &body body)
  "Run BODY with each symbol in BINDINGS standing for a form."
  (dolist (binding bindings)
    (when (or (/= (length binding) 2) (%special-p (car binding) %scope))
      (%program-error "~s cannot be made a symbol macro." binding)))
  `(%hiding ,(mapcar #'car bindings)
            (%with ,(mapcar (lambda (binding) (cons '%symbol-macro binding)) bindings)
              (locally ,@body))))

(defmacro progv (symbols values &body body)
  "Bind the list of SYMBOLS dynamically to the list of VALUES, and run BODY."
  `(%progv ,symbols ,values (lambda () ,@body)))

(defun %progv (symbols values function)
  (if symbols
      (let ((old (%symbol-value (car symbols))))
        (when (constantp (car symbols))
          (%program-error "~s is a constant, and cannot be bound." (car symbols)))
        (%symbol-value (car symbols) (if values (car values) (%missing)))
        (%protect (%progv (cdr symbols) (cdr values) function) (%symbol-value (car symbols) old)))
      (funcall function)))

;;; Multiple values travel as (%values first others). No values at all is a NIL followed by the
;;; list %*NO-VALUES*, so that code which binds values need not tell the difference.

(defvar %*no-values* (list nil))

(defun values (&rest objects)
  "Return OBJECTS as multiple values."
  (values-list objects))

(define-compiler-macro values (first &rest others)
  (if (or others (eq %one nil))
      `(%values ,first ,(%list-form others))
      first))

(defun %list-form (forms)
  (when forms `(cons ,(car forms) ,(%list-form (cdr forms)))))

(defun values-list (list)
  "Return the elements of LIST as multiple values."
  (unless (%fits-p list 0 t)
    (%type-error list 'list 'values-list))
  (if list (%values (car list) (cdr list)) (%values nil %*no-values*)))

(defmacro multiple-value-list (form)
  "Return a list of the values of FORM."
  `(%value-list (%all ,form)))

(defun %value-list (values)
  (if (eq (cdr values) %*no-values*) nil (append values nil)))

(defmacro multiple-value-bind (variables form &body body)
  "Bind VARIABLES to the values of FORM, and run BODY."
  (let ((rest '%results))
    `(%let (%results) ((%all ,form))
       (let ,(%map (lambda (variable)
                     (let ((binding `(,variable (car ,rest))))
                       (setq rest `(cdr ,rest))
                       binding))
                   variables)
         ,@body))))

(defmacro multiple-value-setq (variables form)
  "Assign VARIABLES the values of FORM, and return the first."
  `(values (setf (values ,@variables) ,form)))

(defmacro multiple-value-call (function &rest forms)
  "Call FUNCTION on all the values of all the FORMS."
  `(%apply ,function (append ,@(mapcar (lambda (form) `(multiple-value-list ,form)) forms))))

(defmacro multiple-value-prog1 (first &body forms)
  "Run FIRST and then FORMS, and return the values of FIRST."
  `(%let (%first) ((%all ,first)) (progn ,@forms (%values (car %first) (cdr %first)))))

(defmacro nth-value (n form)
  "Return value number N of FORM."
  `(nth ,n (%all ,form)))

(defconstant multiple-values-limit 4194304 "The most values that a form can return.")
