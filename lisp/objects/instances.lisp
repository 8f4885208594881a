;;;; Making instances, and changing their class.

(defun %class-for (designator)
  (if (%class-p designator) designator (find-class designator)))

(defun allocate-instance (class &rest initargs)
  "Return an instance of CLASS whose slots are unbound."
  (%resize (%object class) (length (%class-slots class)) (%missing)))

(defun %with-default-initargs (class initargs)
  (dolist (name (%class-precedence class) initargs)
    (let ((defaults (and (%namep name) (%class-default-initargs (%symbol-type name)))))
      (%while defaults
        (let ((key (pop defaults)) (default (pop defaults)))
          (unless (%find-key initargs key)
            (setq initargs (%append initargs (list key (funcall default))))))))))

(defun %fill-slots (instance defaulted initargs)
  "Fill slots from INITARGS, and from their initforms the unbound ones that DEFAULTED lists."
  (dolist (slot (%class-slots (%kind instance)) instance)
    (let ((name (%slot-name slot)) (given initargs))
      (%while (and given (not (%memq (car given) (%slot-initargs slot))))
        (setq given (cddr given)))
      (cond (given (%set-slot instance name (second given)))
            ((and (%slot-initializer slot) (or (eq defaulted t) (%memq name defaulted))
                  (not (slot-boundp instance name)))
             (%set-slot instance name (funcall (%slot-initializer slot))))))))

(defun %check-initargs (instance initargs)
  "Check INITARGS against those of the slots and the keywords of any initialising method."
  (let ((keys nil) (rest initargs))
    (dolist (slot (%class-slots (%kind instance)))
      (setq keys (%reverse-onto (%slot-initargs slot) keys)))
    (%while (and (cdr rest) (%memq (car rest) keys))
      (setq rest (cddr rest)))
    (when rest
      (dolist (generic (list #'initialize-instance #'shared-initialize))
        (dolist (method (compute-applicable-methods generic (list instance t)))
          (setq keys (%reverse-onto (%method-keys method) keys))))
      (%check-keys initargs (cons (%memq '&allow-other-keys keys) (reverse keys))))))

(defun make-instance (class &rest initargs)
  "Return a new instance of CLASS."
  (let* ((class (%class-for class))
         (instance (allocate-instance class))
         (initargs (%with-default-initargs class initargs)))
    (when (eq (%class-metaclass class) 'built-in-class)
      (error "The class ~s is built in, and has no instances of its own." (class-name class)))
    (%check-initargs instance initargs)
    (if (or (%note 'initialize-instance '%extended) (%note 'shared-initialize '%extended))
        (%apply 'initialize-instance (cons instance initargs))
        (%fill-slots instance t initargs))
    instance))

(defgeneric initialize-instance (instance &rest initargs)
  (:documentation "Fill the slots of a new INSTANCE.")
  (:method (instance &rest initargs) (apply #'shared-initialize instance t initargs)))

(defgeneric reinitialize-instance (instance &rest initargs)
  (:documentation "Change the slots of INSTANCE that INITARGS name.")
  (:method (instance &rest initargs) (apply #'shared-initialize instance nil initargs)))

(defgeneric shared-initialize (instance slot-names &rest initargs)
  (:documentation "Fill the slots of INSTANCE from INITARGS, and SLOT-NAMES from their initforms.")
  (:method (instance slot-names &rest initargs) (%fill-slots instance slot-names initargs)))

(defun %adopt (instance class)
  "Make INSTANCE one of CLASS, keeping the slots that both have. Return the names of the others."
  (let ((old (%from instance 0)) (names (%slot-names instance)) (index -1))
    (%kind (%resize (%resize instance 0 nil) (length (%class-slots class)) (%missing)) class)
    (%collecting
      (dolist (name (%slot-names instance))
        (incf index)
        (if (%memq name names) (%set instance index (%raw-slot old name)) (%collect name))))))

(defun change-class (instance class &rest initargs)
  "Make INSTANCE one of CLASS. It keeps the slots that both classes have."
  (let ((old (%from (%check-type instance 'standard-object) 0)) (class (%class-for class)))
    (unless (%memq 'standard-object (%class-precedence class))
      (error "An instance cannot become a ~s." (class-name class)))
    (%adopt instance class)
    (apply #'update-instance-for-different-class old instance initargs)
    instance))

(defgeneric update-instance-for-different-class (previous current &rest initargs)
  (:documentation "Fill the slots that CURRENT has, and its copy from before CHANGE-CLASS has not.")
  (:method (previous current &rest initargs)
    (apply #'shared-initialize current
           (set-difference (%slot-names current) (%slot-names previous)) initargs)))
