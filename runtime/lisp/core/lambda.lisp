;;;; Functions: lambda lists, destructuring, and local functions and macros.

(defun %lambda-keyword-p (object)
  (or (and (%namep object) (eq (%symbol-mark object) '&)) (eq object '&allow-other-keys)))

(defun %docstring (body)
  (let ((forms (%skip-declarations body)))
    (and (eq (%kind (car forms)) t) (cdr forms) (car forms))))

(defun %function-body (name body)
  "Return BODY without its docstring, and in a block if it has a NAME."
  (let ((declarations (%declarations body)) (forms (%skip-declarations body)))
    (when (%docstring body)
      (setq declarations (append declarations (%declarations (cdr forms))))
      (setq forms (%skip-declarations (cdr forms))))
    `(,@declarations ,@(if name `((block ,name ,@forms)) forms))))

(defun %check-lambda-list (parameters)
  "Refuse an ordinary lambda list of the model's that is malformed, or repeats a variable."
  (let ((section nil) (variables nil) (rest parameters))
    (%while rest
      (let ((spec (car rest)))
        (setq rest (cdr rest))
        (when (cond ((consp spec) (or (%memq section '(nil &rest))
                                      (cdr (cdr (cdr spec)))
                                      (and (consp (car spec)) (not (eq section '&key)))))
                    ((eq spec '&rest) (or (not rest) (%lambda-keyword-p (car rest))))
                    (t (eq spec '&body)))
          (%program-error "~s is out of place in the lambda list ~s." spec parameters))
        (cond ((%lambda-keyword-p spec) (setq section spec))
              ((eq section '&aux))
              (t (let ((name (%first-atom spec)))
                   (setq variables `(,(if (consp name) (car (cdr name)) name)
                                     ,@(cdr (cdr (%listify spec)))
                                     ,@variables)))))))
    (%check-variables variables)))

;; (lambda (a &optional (b 1) &key (c 2)) ...) becomes, with #:b missing if it was not given,
;; (%lambda (self a #:b #:rest) 1 t
;;   (let* ((b (if (%missing-p #:b) 1 #:b)) (c 2) (#:g (when #:rest (%take-keys #:rest '... c))))
;;     ...)), in which the machine's %TAKE-KEYS assigns each variable whose keyword is there.
(defun %lambda-form (self parameters body scope)
  (unless (%library-p scope)
    (%check-lambda-list parameters))
  (let ((names (list self)) (required 0) (bindings nil) (specials (%declared-special body)))
    (%while (and parameters (eq (%lambda-keyword-p (car parameters)) nil))
      (let ((name (car parameters)))
        (when (or (%special-p name scope) (%memq name specials))
          (setq name (%temp))
          (setq bindings (cons (list (car parameters) name) bindings)))
        (setq names (cons name names))
        (setq required (+ required 1))
        (setq parameters (cdr parameters))))
    (when (eq (car parameters) '&optional)
      (%while (and (setq parameters (cdr parameters))
                   (eq (%lambda-keyword-p (car parameters)) nil))
        (setq names (cons (%temp) names))
        (setq bindings (%bind-optional (%listify (car parameters))
                                       `(%missing-p ,(car names)) (car names) bindings))))
    (let ((rest-p (and parameters (eq (eq (car parameters) '&aux) nil))))
      (cond ((and (eq (car parameters) '&rest) (eq (cdr (cdr parameters)) nil)
                  (eq (or bindings specials (%special-p (car (cdr parameters)) scope)) nil))
             (setq names (cons (car (cdr parameters)) names)) ; it needs no second binding
             (setq parameters nil))
            (rest-p (setq names (cons (%temp) names))))
      (when parameters
        (setq bindings (%bind-rest (%first-atom self) parameters (car names) bindings
                                   (if specials nil scope))))
      `(%lambda ,(%reverse-onto names nil) ,required ,rest-p
         ,(if (or bindings (%declaration-p (car body)))
              `(let* ,(%reverse-onto bindings nil) ,@body)
              (%progn body))))))

(defun %bind-optional (spec absent value bindings)
  "Push the bindings for SPEC, whose VALUE is there unless ABSENT is true, onto BINDINGS."
  (setq bindings (%bind-pattern (car spec) `(if ,absent ,(car (cdr spec)) ,value) bindings))
  (if (cdr (cdr spec))
      (cons `(,(car (cdr (cdr spec))) (eq ,absent nil)) bindings)
      bindings))

(defun %bind-rest (owner parameters rest bindings scope)
  "Push the bindings for the &rest, &key and &aux PARAMETERS of OWNER, given the list in REST.
SCOPE tells which variables are special. If it is NIL, any may be."
  (when (%memq (car parameters) '(&rest &body))
    (setq bindings (%bind-pattern (car (cdr parameters)) rest bindings))
    (setq parameters (cdr (cdr parameters))))
  (when (eq (car parameters) '&key)
    (let ((keys nil) (variables nil) (later nil))
      (%while (and (setq parameters (cdr parameters))
                   (eq (%lambda-keyword-p (car parameters)) nil))
        (let ((spec (%listify (car parameters))) (temp (%temp)))
          (setq keys (cons (if (consp (car spec)) (car (car spec)) (%keyword (car spec))) keys))
          (when (consp (car spec))
            (setq spec (cons (car (cdr (car spec))) (cdr spec))))
          (unless (%plain-key-p spec later scope)
            (setq later (%bind-optional spec `(%missing-p ,temp) temp later))
            (setq spec (list temp (%missing))))
          (setq variables (cons (car spec) variables))
          (setq bindings (cons spec bindings))))
      (when (eq (car parameters) '&allow-other-keys)
        (setq owner t)
        (setq parameters (cdr parameters)))
      (setq bindings
            `(,@later
              (,(%temp) (when ,rest
                          (%take-keys ,rest '(,owner ,@(%reverse-onto keys nil))
                                      ,@(%reverse-onto variables nil))))
              ,@bindings))))
  (cond ((eq (car parameters) '&aux) (%reverse-onto (cdr parameters) bindings))
        (parameters (%program-error "~s is out of place in a lambda list." (car parameters)))
        (t bindings)))

(defun %plain-key-p (spec earlier scope)
  "Can the variable of SPEC be bound to its default, before the EARLIER bindings are made?"
  (and scope (%namep (car spec)) (%literal-p (car (cdr spec))) (eq (cdr (cdr spec)) nil)
       (eq (or (%special-p (car spec) scope) (%mentions-p (list (car spec)) earlier nil)) nil)))

(defun %check-keys (arguments keys)
  "Check keyword ARGUMENTS against KEYS, which is (owner key...). An owner of T allows all."
  (let ((rest arguments))
    (%while rest
      (unless (consp (cdr rest))
        (%program-error "Odd number of &KEY arguments: ~s" arguments))
      (unless (or (%memq (car rest) (cdr keys))
                  (eq (car keys) t)
                  (eq (car rest) :allow-other-keys)
                  (car (%find-key arguments :allow-other-keys)))
        (%program-error "Unknown &KEY argument ~s~@[ to ~s~]; the known ones are ~:s"
                        (car rest) (%known-operator (car keys)) (cdr keys)))
      (setq rest (cdr (cdr rest))))))

(defun %bind-pattern (pattern value bindings)
  "Push the bindings that take VALUE apart as PATTERN says onto BINDINGS."
  (if (%namep pattern)
      (cons (list pattern value) bindings)
      (%bind-list pattern value bindings)))

(defun %bind-list (pattern value bindings)
  (let* ((whole (%temp)) (rest (%temp)) (optional nil)
         (mismatch `(%program-error "~s does not match the lambda list ~:s." ,whole ',pattern)))
    (setq bindings `((,rest ,whole) (,whole ,value) ,@bindings))
    (when (eq (car pattern) '&whole)
      (setq bindings (%bind-pattern (car (cdr pattern)) whole bindings))
      (setq pattern (cdr (cdr pattern))))
    (%while (and (consp pattern) (eq (%memq (car pattern) '(&rest &body &key &aux)) nil))
      (if (eq (car pattern) '&optional)
          (setq optional t)
          (setq bindings
                (cons `(,rest (cdr ,rest))
                      (if optional
                          (%bind-optional (%listify (car pattern)) `(eq ,rest nil) `(car ,rest)
                                          bindings)
                          (%bind-pattern (or (car pattern) (%temp))
                                         `(if (consp ,rest) (car ,rest) ,mismatch) bindings)))))
      (setq pattern (cdr pattern)))
    (if (%namep pattern)
        (cons (list pattern rest) bindings)
        (%bind-rest nil pattern rest
                    (if (%memq (car pattern) '(&rest &body &key))
                        bindings
                        (cons `(,rest (when ,rest ,mismatch)) bindings))
                    nil))))

(defmacro destructuring-bind (pattern form &body body)
  "Bind the variables in PATTERN to the matching parts of the value of FORM, and run BODY."
  `(let* ,(%reverse-onto (%bind-list pattern form nil) nil) ,@body))

(defun %macro-form (name parameters body)
  "Return a form for the expander of the macro NAME."
  (let ((self (list name parameters (%docstring body))) (bindings nil) (pattern nil))
    (%while (consp parameters)
      (if (%memq (car parameters) '(&environment &whole))
          (progn (setq bindings (cons (list (car (cdr parameters))
                                            (if (eq (car parameters) '&whole) '%form '%scope))
                                      bindings))
                 (setq parameters (cdr parameters)))
          (setq pattern (cons (car parameters) pattern)))
      (setq parameters (cdr parameters)))
    `(%lambda (,self %form %scope %one) 3 nil
       (let* ,(%reverse-onto (%bind-list (%reverse-onto pattern parameters) '(cdr %form) bindings)
                             nil)
         ,@(%function-body name body)))))

(defun %self (name parameters body scope)
  "Return what a function knows of itself. The model's own know enough to be saved as source."
  (list name parameters (%docstring body)
        (unless (%library-p scope) (list body (cons %*evaluating* scope) %*macros*))))

(defun %self-of (function)
  "Return (name lambda-list docstring source) for FUNCTION, or the start of that."
  (let ((self (car (%parameters function))))
    (if (consp self) self (%note self '%self))))

(defmacro lambda (parameters &body body)
  "Return a function that closes over the variables in sight."
  (%lambda-form (%self 'lambda parameters body %scope) parameters (%function-body nil body) %scope))

(defmacro %named-lambda (self name parameters &body body)
  (%lambda-form (or self (%self name parameters body %scope)) parameters
                (%function-body (if (consp name) (car (cdr name)) name) body) %scope))

(defmacro function (name)
  "Return the function called NAME, or the closure of a lambda expression."
  (if (and (consp name) (eq (car name) 'lambda))
      name
      (let ((symbol (%function-symbol name)))
        (or (%local-operator symbol %scope)
            `(%function ',symbol ',name)))))

(%defprimitive %function (symbol name) (or (%symbol-function symbol) (fdefinition name)))

(defun %function-symbol (name)
  "Return the symbol that holds the function NAME, which may be (setf name)."
  (cond ((%namep name) name)
        ((and (consp name) (eq (car name) 'setf) (%namep (car (cdr name))))
         (or (%note (car (cdr name)) '%setf)
             (%set-note (car (cdr name)) '%setf (%symbol "#:SETF"))))
        (t (%program-error "~s is not a function's name." name))))

(defun %function-name (function)
  (if (%generic-p function)
      (%generic-name (%generic-p function))
      (or (car (%self-of function)) 'lambda)))

(defun %function-lambda-list (function)
  (if (%generic-p function)
      (%generic-parameters (%generic-p function))
      (car (cdr (%self-of function)))))

(defun %operator-entry (definition meaning)
  "Return a scope entry for a local DEFINITION. The note makes %EXPAND look for it."
  (let ((symbol (%function-symbol (car definition))))
    (%symbol-function symbol)           ; reads the library's, while its primitive is still in sight
    (when (and (%symbol-primitive symbol) (not (%unlocked-p symbol)))
      (%check-unlocked symbol))         ; macros expand into calls of CAR and its like
    (%set-note symbol '%local t)
    (list '%operator symbol meaning)))

(defmacro flet (definitions &body body)
  "Run BODY with local functions, which cannot call each other."
  (let ((entries (%map (lambda (definition) (%operator-entry definition (%temp))) definitions)))
    `(%let ,(%map (lambda (entry) (car (cdr (cdr entry)))) entries)
           ,(%map (lambda (definition) `(%named-lambda nil ,@definition)) definitions)
       (%with ,(%reverse-onto entries nil) (locally ,@body)))))

;; A closure that held itself would be a cycle, and never be freed. So a local function reaches
;; itself through its "self" variable, and a later sibling through a function that makes it anew.
(defmacro labels (definitions &body body)
  "Run BODY with local functions, which can call themselves and each other."
  (let ((maker (%temp)) (index -1) (later nil) (cases nil) (form `(locally ,@body)))
    (dolist (definition (reverse definitions))
      (let ((self (%temp)))
        (%set-note self '%self
                   (%self (car definition) (car (cdr definition)) (cdr (cdr definition))
                          (append (%map (lambda (it) (%operator-entry it nil)) definitions)
                                  %scope)))
        (push (list (%operator-entry definition self) self `(%named-lambda ,self ,@definition))
              cases)
        (when (%mentions-p later definition '%macro)
          (setq index 0))
        (push (%function-symbol (car definition)) later)))
    (if (or (< index 0) (null (cdr cases)))
        (dolist (case (reverse cases) form)
          (setq form `(%with (,(first case)) (%let (,(second case)) (,(third case)) ,form))))
        (%mutual-labels cases maker form))))

(defun %mutual-labels (cases maker form)
  (flet ((make (case) `(funcall ,maker ',(second case))))
    `(%let (,maker)
           ((%lambda (,maker %which) 1 nil
              (%with ,(mapcar (lambda (case)
                                `(%operator ,(second (first case)) ,(make case))) cases)
                (case %which
                  ,@(mapcar (lambda (case) `(,(second case) (%with (,(first case)) ,(third case))))
                            cases)))))
       (%let ,(mapcar #'second cases) ,(mapcar #'make cases)
         (%with ,(mapcar #'first cases) ,form)))))

(defmacro macrolet (definitions &body body)
  "Run BODY with local macros."
  (let ((macros (remove-if-not (lambda (entry)
                                 (and (consp entry) (%memq (car entry) '(%operator %symbol-macro))))
                               %scope)))
    `(%with ,(mapcar (lambda (definition)
                       (%note-macro definition)
                       (%operator-entry definition
                                        (%eval `(%with ,macros
                                                  ,(%macro-form (car definition) (cadr definition)
                                                                (cddr definition))))))
                     definitions)
       (locally ,@body))))

(defun %note-macro (definition)
  "Note that the name is one of the model's macros, and whether it might hide a RETURN."
  (%set-note (car definition) '%macro t)
  (%set-note (car definition) '%exits
             (%mentions-p '(return return-from loop-finish intern) (list (cdr definition))
                          '%exits t)))

(defun %mentions-p (symbols tree note &rest quoted-too)
  "Does TREE hold one of SYMBOLS, or a symbol that has the given NOTE?"
  (let ((found nil))
    (%while (if found nil (consp tree))
      (let ((item (car tree)))
        (setq found (cond ((consp item)
                           (if quoted-too
                               (%mentions-p symbols item note t)
                               (unless (eq (car item) 'quote) (%mentions-p symbols item note))))
                          ((%namep item)
                           (or (%memq item symbols)
                               (and (%symbol-notes item) (%note item note)))))))
      (setq tree (cdr tree)))
    found))

(defun funcall (function &rest arguments)
  "Call FUNCTION on ARGUMENTS."
  (%apply function arguments))

(defun apply (function argument &rest arguments)
  "Call FUNCTION on the arguments, of which the last is a list of more."
  (%apply function (%spread (cons argument arguments))))

(defun %spread (objects)
  (if (cdr objects) (cons (car objects) (%spread (cdr objects))) (car objects)))

(defun identity (object)
  "Return OBJECT."
  object)

(defun constantly (value)
  "Return a function that always returns VALUE."
  (lambda (&rest arguments) value))

(defun complement (function)
  "Return a function that is true where FUNCTION is false."
  (lambda (&rest arguments) (not (%apply function arguments))))

(defun compiled-function-p (object)
  "Is OBJECT a function? All are compiled alike."
  (functionp object))

(defun function-lambda-expression (function)
  "Return NIL, true and the name of FUNCTION: its source is not kept."
  (values nil t (%function-name function)))

(defconstant call-arguments-limit 4194304 "The most arguments that a call can have.")
(defconstant lambda-parameters-limit 4194304 "The most parameters that a function can have.")

(defconstant lambda-list-keywords
    '(&allow-other-keys &aux &body &environment &key &optional &rest &whole)
  "The markers that lambda lists can hold.")
