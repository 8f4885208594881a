;;;; Generic functions. The name of one has a note (name methods combination cache eql-values).
;;;; A method is an object (name qualifier specializers function keywords), and its function takes
;;;; the list of arguments and the next method's function, or NIL.

(defvar %*generics* nil "Each generic function, as (function . note).")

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
    (%set generic 2 (unless (eq (car combination) 'standard) combination))
    (%set generic 3 nil)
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
          (pushnew (second specializer) (%ref generic 4))
          (find-class specializer)))
    (unless (or (%memq qualifier (list (car (%ref generic 2)) :around))
                (and (not (%ref generic 2)) (%memq qualifier '(:before :after))))
      (error "The qualifier ~s does not suit the generic function ~s." qualifier name))
    (dolist (other (%ref generic 1))
      (unless (eq (length (%ref other 2)) (length specializers))
        (error "The methods of ~s must all have ~d required argument~:p."
               name (length (%ref other 2)))))
    (when (%ref generic 1)
      (%set-note (%function-symbol name) '%extended t))
    (%set generic 1 (cons method (remove (%find-method generic qualifier specializers)
                                         (%ref generic 1))))
    (%set generic 3 nil)
    method))

(defun %find-method (generic qualifier specializers)
  (dolist (method (%ref generic 1))
    (when (and (eq (%ref method 1) qualifier) (equal (%ref method 2) specializers))
      (return method))))

(defun find-method (function qualifiers specializers &optional (error-p t))
  "Return the method of the generic FUNCTION that has the given QUALIFIERS and SPECIALIZERS."
  (or (%find-method (%generic-of function) (car qualifiers)
                    (mapcar (lambda (it) (if (%class-p it) (class-name it) it)) specializers))
      (and error-p (error "~s has no method for ~s." function specializers))))

(defun remove-method (function method)
  "Take METHOD out of the generic FUNCTION."
  (let ((generic (%generic-of function)))
    (%set generic 1 (remove method (%ref generic 1)))
    (%set generic 3 nil)
    function))

(defun method-qualifiers (method)
  "Return the qualifiers of METHOD."
  (and (%ref method 1) (list (%ref method 1))))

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
    (dolist (method (and generic (%ref generic 1)))
      (let ((ranks (mapcar #'%rank (%ref method 2) arguments)))
        (unless (%memq nil ranks)
          (push (cons method ranks) ranked))))
    (%map 'car (sort ranked (lambda (a b)
                              (let ((index (mismatch (cdr a) (cdr b))))
                                (and index (< (nth index (cdr a)) (nth index (cdr b))))))))))

(defmacro %by-class (generic class)
  "The short cut for the usual case: one required argument, of a CLASS that has been seen before."
  `(let ((%class ,class) (%branches (if (%ref ,generic 4) nil (cdr (%ref ,generic 3)))))
     (%while (if (consp %branches) (not (eq (car (car %branches)) %class)) nil)
       (setq %branches (cdr %branches)))
     (and (consp %branches) (functionp (cdr (car %branches))) (cdr (car %branches)))))

(defun %effective-method (generic arguments)
  "Return a function of ARGUMENTS. It is remembered in a tree, with a level for each required one."
  (let ((node (or (%ref generic 3) (%set generic 3 (list nil))))
        (required (and (%ref generic 1) (%ref (car (%ref generic 1)) 2)))
        (rest arguments))
    (%while (and required rest)
      (let ((key (or (and (%ref generic 4) (member (car rest) (%ref generic 4)))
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
                          (when (eq (%ref method 1) qualifier)
                            (%collect (%ref method 3)))))))
    (let* ((operator (car (%ref generic 2)))
           (primaries (if (eq (second (%ref generic 2)) :most-specific-last)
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
            (apply #'no-applicable-method (fdefinition (%ref generic 0)) arguments))))))

(defgeneric no-applicable-method (function &rest arguments)
  (:documentation "Called when no method of a generic FUNCTION suits its ARGUMENTS.")
  (:method (function &rest arguments)
    (error "There is no applicable method for the generic function ~s when called with ~
            arguments ~s." function arguments)))
