;;;; Making instances, and changing their class.
;;;; Until the model adds a method to one of these generic functions, which notes its name as
;;;; %EXTENDED, MAKE-INSTANCE does their work itself, and nothing is dispatched.

(defmacro %extended-p (name)
  `(if (%symbol-notes ',name) (%note ',name '%extended) nil))

(defun %class-for (designator)
  (if (%class-p designator) designator (find-class designator)))

(defun %allocate (class)
  (cond ((eq (%class-metaclass class) 'built-in-class)
         (error "The class ~s is built in, and has no instances of its own." (class-name class)))
        ((not (%class-layout class))
         (error "The class ~s can have no instances until its superclass ~s is defined."
                (class-name class) (%undefined-ancestor class)))
        (t (%resize (%object (%class-layout class)) (length (%class-slots class)) (%missing)))))

(defgeneric allocate-instance (class &rest initargs &key &allow-other-keys)
  (:documentation "Return an instance of CLASS whose slots are unbound.")
  (:method (class &rest initargs) (%allocate (%check class %class-p class))))

(defun %with-default-initargs (class initargs)
  (let ((defaults (%class-default-initargs class)))
    (%while defaults
      (let ((key (pop defaults)) (default (pop defaults)))
        (unless (%find-key initargs key)
          (setq initargs (append initargs (list key (funcall default)))))))
    initargs))

;; Fills slots from INITARGS, and from their initforms the unbound ones that DEFAULTED lists.
(%defprimitive %fill-slots (instance defaulted initargs)
  (%fill-slots (%update-instance instance) defaulted initargs))

(defun %check-initargs (instance initargs &rest calls)
  "Check INITARGS against those of the slots, and the keywords of the methods that will get them:
those of SHARED-INITIALIZE and of CALLS, each a generic function's name and its arguments."
  (let ((keys nil) (rest initargs))
    (dolist (slot (%current-slots instance))
      (setq keys (%reverse-onto (%slot-initargs slot) keys)))
    (%while (and (cdr rest) (%memq (car rest) keys))
      (setq rest (cddr rest)))
    (when rest
      (dolist (call (cons (list 'shared-initialize instance t) calls))
        (dolist (method (compute-applicable-methods (fdefinition (car call)) (cdr call)))
          (setq keys (%reverse-onto (%keywords (%method-parameters method)) keys))))
      (unless (%memq '&allow-other-keys keys)
        (%check-keys initargs (cons nil (reverse keys)))))))

(defgeneric make-instance (class &rest initargs &key &allow-other-keys)
  (:documentation "Return a new instance of CLASS.")
  (:method (class &rest initargs)
    (if (%class-p class)
        (%make-instance class initargs)
        (apply #'make-instance (find-class class) initargs))))

(define-compiler-macro make-instance (class &rest initargs)
  `(funcall (if (%extended-p make-instance) '%make-by-methods '%make-instance)
            ,class (list ,@initargs)))

(defun %make-by-methods (class initargs)
  (apply #'make-instance class initargs))

(defun %make-instance (class initargs)
  (let ((instance (%allocate-for class initargs)))
    (unless instance
      (setq class (%class-for class)
            instance (%allocate class)
            initargs (%with-default-initargs class initargs))
      (%check-initargs instance initargs (list 'initialize-instance instance)
                       (list 'make-instance class) (list 'allocate-instance class)))
    (when (%extended-p allocate-instance)
      (setq instance (apply #'allocate-instance (%class-for class) initargs)))
    (if (or (%extended-p initialize-instance) (%extended-p shared-initialize))
        (%apply 'initialize-instance (cons instance initargs))
        (%fill-slots instance t initargs))
    instance))

(defgeneric initialize-instance (instance &rest initargs &key &allow-other-keys)
  (:documentation "Fill the slots of a new INSTANCE.")
  (:method (instance &rest initargs) (apply #'shared-initialize instance t initargs)))

(defgeneric reinitialize-instance (instance &rest initargs &key &allow-other-keys)
  (:documentation "Change the slots of INSTANCE that INITARGS name.")
  (:method (instance &rest initargs)
    (%check-initargs (%check instance %instance-p standard-object) initargs
                     (list 'reinitialize-instance instance))
    (apply #'shared-initialize instance nil initargs)
    instance))

(defgeneric shared-initialize (instance slot-names &rest initargs &key &allow-other-keys)
  (:documentation "Fill the slots of INSTANCE from INITARGS, and SLOT-NAMES from their initforms.")
  (:method (instance slot-names &rest initargs)
    (%check-keys initargs '(t))
    (%fill-slots (%check instance %instance-p standard-object) slot-names initargs)))

;;; Changing class, and following a class that has changed

(defun %adopt (instance class)
  "Make INSTANCE one of CLASS, keeping the slots that both have. Return a copy of it as it was."
  (let ((old (%from instance 0)) (new (%allocate class)) (index -1))
    (dolist (slot (%class-slots (%kind old)))
      (let ((place (%slot-place new (%slot-name slot))))
        (incf index)
        (when (integerp place)
          (%set new place (if (%slot-cell slot) (car (%slot-cell slot)) (%ref old index))))))
    (%kind (%add (%resize instance 0 nil) new) (%kind new))
    old))

(defun %added-slots (old new)
  "Return the names of the unshared slots that the instance NEW has, and OLD has not."
  (loop for slot in (%class-slots (%kind new))
        unless (or (%slot-cell slot) (%find-slot (%slot-name slot) (%class-slots (%kind old))))
          collect (%slot-name slot)))

(defgeneric change-class (instance class &rest initargs &key &allow-other-keys)
  (:documentation "Make INSTANCE one of CLASS. It keeps the slots that both classes have.")
  (:method (instance class &rest initargs)
    (cond ((not (%class-p class)) (apply #'change-class instance (find-class class) initargs))
          ((not (and (%instance-p instance) (typep instance 'standard-object)
                     (subtypep class 'standard-object)))
           (error "~s cannot become a ~s." instance (class-name class)))
          (t (%current-slots instance)
             (apply #'update-instance-for-different-class (%adopt instance class) instance initargs)
             instance))))

(defgeneric update-instance-for-different-class (old new &rest initargs &key &allow-other-keys)
  (:documentation "Fill the slots that NEW has, and its OLD copy from before CHANGE-CLASS has not.")
  (:method (old new &rest initargs)
    (%check-initargs new initargs (list 'update-instance-for-different-class old new))
    (apply #'shared-initialize new (%added-slots old new) initargs)))

(defgeneric make-instances-obsolete (class)
  (:documentation "Have each instance of CLASS updated when its slots are next used.")
  (:method (class) (%update-heirs (%renew-layout (%class-for class))) class))

(defun %update-instance (instance)
  "Give INSTANCE the layout that its class has now, and return it."
  (loop with old = (%adopt instance (class-of instance))
        for slot in (%class-slots (%kind old))
        for index from 0
        for name = (%slot-name slot)
        unless (or (%slot-cell slot) (integerp (%slot-place instance name)))
          collect name into discarded
          and unless (%missing-p (%ref old index)) append (list name (%ref old index)) into values
        finally (update-instance-for-redefined-class instance (%added-slots old instance)
                                                     discarded values))
  instance)

(defgeneric update-instance-for-redefined-class
    (instance added discarded values &rest initargs &key &allow-other-keys)
  (:documentation "Fill the ADDED slots of INSTANCE. VALUES is a plist of the DISCARDED ones.")
  (:method (instance added discarded values &rest initargs)
    (%check-initargs instance initargs
                     (list 'update-instance-for-redefined-class instance added discarded values))
    (apply #'shared-initialize instance added initargs)))

(defgeneric make-load-form (object &optional scope)
  (:documentation "Return a form that makes OBJECT again. There is no default way.")
  (:method (object &optional scope) (no-applicable-method #'make-load-form object)))

(defun make-load-form-saving-slots (object &key (slot-names (%slot-names object)) environment)
  "Return a form that allocates an instance like OBJECT, and one that fills its SLOT-NAMES."
  (values `(allocate-instance (find-class ',(type-of object)))
          `(progn ,@(loop for name in slot-names
                          when (slot-boundp object name)
                            collect `(setf (slot-value ',object ',name)
                                           ',(slot-value object name))))))
