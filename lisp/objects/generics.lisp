;;;; Generic functions and their methods.

(%defrecord generic
  %generic-name
  %generic-methods
  %generic-combination                  ; (operator order), or NIL for the standard one
  %generic-cache                        ; see %EFFECTIVE-METHOD
  %generic-eql-values)                  ; the objects that some method is specialised on

(%defrecord standard-method
  %method-name
  %method-qualifier
  %method-specializers                  ; each a class's name or (eql object)
  %method-function                      ; takes the list of arguments, and the next one or NIL
  %method-keys)

(defvar %*generics* nil "Each generic function, as (function . record).")

(defun %generic-p (function)
  (cdr (assoc function %*generics*)))

(defun %ensure-generic (name)
  (let ((symbol (%function-symbol name)))
    (cond ((or (not (fboundp name)) (not (or (%note symbol '%own) (%locked-p symbol))))
           (%define-function name (%new-generic name)))
          ((not (and (%symbol-function symbol) (%generic-p (%symbol-function symbol))))
           (%program-error "~s already names an ordinary function or a macro." name)))
    (%note symbol '%generic)))

(defun %new-generic (name)
  (let ((generic (%make nil name nil nil nil nil)))
    (%set-note (%function-symbol name) '%generic generic)
    (caar (push (cons (lambda (&rest arguments)
                        (funcall (or (%by-class generic (%kind (car arguments)))
                                     (%effective-method generic arguments))
                                 arguments))
                      generic)
                %*generics*))))

(defun %define-generic (name parameters combination doc)
  (let ((generic (%ensure-generic name)))
    (setf (%generic-combination generic) (unless (eq (car combination) 'standard) combination))
    (setf (%generic-cache generic) nil)
    (%set-note (%function-symbol name) 'function doc)
    (%set-note (%function-symbol name) '%lambda-list parameters)))

(defmacro defgeneric (name parameters &rest options)
  "Define a generic function, with any methods that OPTIONS give."
  (dolist (option options)
    (unless (%memq (car option) '(:documentation :method :method-combination declare))
      (%unsupported (format nil "The DEFGENERIC option ~s" option))))
  `(progn ,@(and (%library-p %scope) `((%symbol-function ',name (%new-generic ',name))))
          (%define-generic ',name ',parameters ',(cdr (assoc :method-combination options))
                           ,(second (assoc :documentation options)))
          ,@(mapcan (lambda (option)
                      (and (eq (car option) :method) (list (%method-form name (cdr option)))))
                    options)
          (fdefinition ',name)))

(defmacro defmethod (name &rest definition)
  "Add a method to the generic function NAME: a qualifier if any, a lambda list and a body."
  (%method-form name definition))

(defun %required-part (parameters)
  (ldiff parameters (member-if #'%lambda-keyword-p parameters)))

(defun %method-form (name definition)
  (let* ((qualifier (and (not (listp (car definition))) (pop definition)))
         (required (%required-part (car definition)))
         (others (nthcdr (length required) (car definition)))
         (keys (cdr (ldiff (%memq '&key others) (%memq '&aux others))))
         (call `(%apply (%named-lambda nil ,name
                                       (,@(%map '%first-atom required)
                                        ,@(ldiff others (%memq '&aux others))
                                        ,@(and (%memq '&key others)
                                               (not (%memq '&allow-other-keys others))
                                               '(&allow-other-keys))
                                        ,@(%memq '&aux others))
                          ,@(cdr definition))
                        %arguments)))
    `(%add-method ',name ',qualifier (list ,@(%map '%specializer-form required))
                  (lambda (%arguments %next)
                    ,(if (%mentions-p '(call-next-method next-method-p) definition '%macro)
                         `(flet ((call-next-method (&rest %new)
                                   (%call-next ',name %next (or %new %arguments)))
                                 (next-method-p () (and %next t)))
                            ,call)
                         call))
                  ',(%map (lambda (spec)
                            (let ((key (%first-atom spec)))
                              (cond ((consp key) (car key))
                                    ((%lambda-keyword-p key) key)
                                    (t (%keyword key)))))
                          keys))))

(defun %specializer-form (parameter)
  (let ((specializer (if (and (consp parameter) (cdr parameter)) (second parameter) t)))
    (if (consp specializer) `(list 'eql ,(second specializer)) `',specializer)))

(defun %call-next (name next arguments)
  (if next
      (funcall next arguments)
      (error "There is no next method for ~s when called with arguments ~s." name arguments)))

(defun %add-method (name qualifier specializers function &optional keys)
  (let ((generic (%ensure-generic name))
        (method (%make 'standard-method name qualifier specializers function keys)))
    (dolist (specializer specializers)
      (if (consp specializer)
          (pushnew (second specializer) (%generic-eql-values generic))
          (find-class specializer)))
    (unless (or (%memq qualifier (list (car (%generic-combination generic)) :around))
                (and (not (%generic-combination generic)) (%memq qualifier '(:before :after))))
      (error "The qualifier ~s does not suit the generic function ~s." qualifier name))
    (dolist (other (%generic-methods generic))
      (unless (eq (length (%method-specializers other)) (length specializers))
        (error "The methods of ~s must all have ~d required argument~:p."
               name (length (%method-specializers other)))))
    (when (%generic-methods generic)
      (%set-note (%function-symbol name) '%extended t))
    (setf (%generic-methods generic) (cons method (remove (%find-method generic qualifier specializers)
                                         (%generic-methods generic))))
    (setf (%generic-cache generic) nil)
    method))

(defun %find-method (generic qualifier specializers)
  (dolist (method (%generic-methods generic))
    (when (and (eq (%method-qualifier method) qualifier) (equal (%method-specializers method) specializers))
      (return method))))

(defun find-method (function qualifiers specializers &optional (error-p t))
  "Return the method of the generic FUNCTION that has the given QUALIFIERS and SPECIALIZERS."
  (or (%find-method (%generic-of function) (car qualifiers)
                    (mapcar (lambda (it) (if (%class-p it) (class-name it) it)) specializers))
      (and error-p (error "~s has no method for ~s." function specializers))))

(defun remove-method (function method)
  "Take METHOD out of the generic FUNCTION."
  (let ((generic (%generic-of function)))
    (setf (%generic-methods generic) (remove method (%generic-methods generic)))
    (setf (%generic-cache generic) nil)
    function))

(defun method-qualifiers (method)
  "Return the qualifiers of METHOD."
  (and (%method-qualifier method) (list (%method-qualifier method))))

(defun compute-applicable-methods (function arguments)
  "Return the methods of the generic FUNCTION that suit ARGUMENTS, most specific first."
  (%applicable-methods (%generic-of function) arguments))

(defun %generic-of (function)
  (or (%generic-p function) (%type-error function 'generic-function)))

;;; Dispatch

(defun %rank (specializer argument)
  "Return how far SPECIALIZER is from ARGUMENT's own class, or NIL if it does not fit."
  (if (consp specializer)
      (and (eql (second specializer) argument) -1)
      (position specializer (%precedence argument))))

(defun %applicable-methods (generic arguments)
  (let ((ranked nil))
    (dolist (method (and generic (%generic-methods generic)))
      (let ((ranks (mapcar #'%rank (%method-specializers method) arguments)))
        (unless (%memq nil ranks)
          (push (cons method ranks) ranked))))
    (%map 'car (sort ranked (lambda (a b)
                              (let ((index (mismatch (cdr a) (cdr b))))
                                (and index (< (nth index (cdr a)) (nth index (cdr b))))))))))

(defmacro %by-class (generic class)
  "The short cut for the usual case: one required argument, of a CLASS that has been seen before."
  `(let ((%class ,class) (%branches (if (%generic-eql-values ,generic) nil (cdr (%generic-cache ,generic)))))
     (%while (if (consp %branches) (not (eq (car (car %branches)) %class)) nil)
       (setq %branches (cdr %branches)))
     (and (consp %branches) (functionp (cdr (car %branches))) (cdr (car %branches)))))

(defun %effective-method (generic arguments)
  "Return a function of ARGUMENTS. It is remembered in a tree, with a level for each required one."
  (let ((node (or (%generic-cache generic) (setf (%generic-cache generic) (list nil))))
        (required (and (%generic-methods generic) (%method-specializers (car (%generic-methods generic)))))
        (rest arguments))
    (%while (and required rest)
      (let ((key (or (and (%generic-eql-values generic) (member (car rest) (%generic-eql-values generic)))
                     (class-of (car rest))))
            (branches (cdr node)))
        (%while (and branches (not (eq (car (car branches)) key)))
          (setq branches (cdr branches)))
        (setq node (car (or branches (push (list key) (cdr node))))))
      (setq required (cdr required) rest (cdr rest)))
    (if required
        (%combine-methods generic (%applicable-methods generic arguments))
        (or (cdr node)
            (%set-cdr node (%combine-methods generic (%applicable-methods generic arguments)))))))

(defun %chain-methods (functions last)
  (if functions
      (let ((function (car functions)) (next (%chain-methods (cdr functions) last)))
        (lambda (arguments) (funcall function arguments next)))
      last))

(defun %combine-methods (generic methods)
  (flet ((qualified (qualifier)
           (%collecting (dolist (method methods)
                          (when (eq (%method-qualifier method) qualifier)
                            (%collect (%method-function method)))))))
    (let* ((operator (car (%generic-combination generic)))
           (primaries (if (eq (second (%generic-combination generic)) :most-specific-last)
                          (reverse (qualified operator))
                          (qualified operator)))
           (primary (%chain-methods primaries nil))
           (before (qualified :before)) (after (reverse (qualified :after))))
      (if primaries
          (%chain-methods
           (qualified :around)
           (cond (operator (eval `(lambda (%arguments)
                                    (,operator ,@(mapcar (lambda (it) `(funcall ,it %arguments nil))
                                                         primaries)))))
                 ((or before after)
                  (lambda (arguments)
                    (dolist (function before) (funcall function arguments nil))
                    (multiple-value-prog1 (funcall primary arguments)
                      (dolist (function after) (funcall function arguments nil)))))
                 (t primary)))
          (lambda (arguments)
            (apply #'no-applicable-method (fdefinition (%generic-name generic)) arguments))))))

(defgeneric no-applicable-method (function &rest arguments)
  (:documentation "Called when no method of a generic FUNCTION suits its ARGUMENTS.")
  (:method (function &rest arguments)
    (error "There is no applicable method for the generic function ~s when called with ~
            arguments ~s." function arguments)))
