;;;; The syntax of DEFCLASS, which DEFINE-CONDITION shares.

(defmacro defclass (name supers slots &rest options)
  "Define a class."
  (%class-form '%define-class name (or supers '(standard-object)) slots options))

(defun %all-options (key options)
  (%collecting (%while (setq options (%find-key options key)) (%collect (pop options)))))

(defun %class-form (definer name supers specs options)
  "Expand DEFCLASS or DEFINE-CONDITION. DEFINER is the function that makes the class."
  (let ((specs (%map '%listify specs))
        (initargs (%initarg-forms (cdr (assoc :default-initargs options)))))
    (%check-distinct (%map 'car specs) "slot")
    (%check-options options '(:documentation :default-initargs :report :metaclass))
    `(let ((%class (,definer ',name 'standard-class ',supers (list ,@(%map '%slot-form specs))
                             (list ,@initargs))))
       (%set-note ',name 'type ,(second (assoc :documentation options)))
       ,@(%map (lambda (spec) `(%define-slot-methods ',name ',spec)) specs)
       %class)))

(defun %check-distinct (names what)
  (when names
    (when (%memq (car names) (cdr names))
      (%program-error "The ~a ~s is given twice." what (car names)))
    (%check-distinct (cdr names) what)))

(defun %check-options (options known &rest repeatable)
  "Check that each of OPTIONS starts with a keyword that is KNOWN, or with a REPEATABLE one."
  (let ((seen nil))
    (dolist (option options)
      (unless (%memq (car option) repeatable)
        (let ((only (assoc (car option) '((:metaclass standard-class)
                                          (:generic-function-class standard-generic-function)
                                          (:method-class standard-method)))))
          (when (or (not (%memq (car option) known)) (and only (not (equal option only))))
            (%program-error "The option ~s is not supported by this Lisp." option)))
        (%check-distinct (push (car option) seen) "option")))))

(defun %initarg-forms (initargs)
  (when initargs
    (when (%find-key (cddr initargs) (car initargs))
      (%program-error "The default initarg ~s is given twice." (car initargs)))
    `(',(car initargs) (lambda () ,(cadr initargs)) ,@(%initarg-forms (cddr initargs)))))

(defun %slot-form (spec)
  (%check-keys (cdr spec) '(nil :initarg :initform :reader :writer :accessor :allocation :type
                            :documentation))
  (dolist (key '(:initform :allocation :type :documentation))
    (when (cdr (%all-options key (cdr spec)))
      (%program-error "The slot ~s has more than one ~s." (car spec) key)))
  `(%slot-definition ',(car spec) ',(%all-options :initarg (cdr spec))
                     ,(and (%find-key (cdr spec) :initform)
                           `(lambda () ,(getf (cdr spec) :initform)))
                     ,(eq (getf (cdr spec) :allocation) :class)))

(defun %define-slot-methods (class spec)
  (let ((slot (car spec)) (accessors (%all-options :accessor (cdr spec))))
    (dolist (reader (append accessors (%all-options :reader (cdr spec))))
      (push (%add-method reader nil (list class) '(object)
                         (lambda (arguments &optional next)
                           (if (cdr arguments)
                               (%apply '%bad-call (cons (fdefinition reader) arguments))
                               (slot-value (car arguments) slot))))
            (%note class '%accessors)))
    (dolist (writer (append (%map (lambda (name) `(setf ,name)) accessors)
                            (%all-options :writer (cdr spec))))
      (push (%add-method writer nil (list t class) '(new object)
                         (lambda (arguments &optional next)
                           (if (cddr arguments)
                               (%apply '%bad-call (cons (fdefinition writer) arguments))
                               (%set-slot (second arguments) slot (first arguments)))))
            (%note class '%accessors)))))
