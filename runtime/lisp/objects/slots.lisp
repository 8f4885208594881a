;;;; The slots of an instance, reached by name. An instance whose class has been defined anew is
;;;; brought up to date when one of its slots is next wanted.

(defmacro %current-slots (instance)
  `(%class-slots (or (%class-layout (%kind ,instance)) (%kind (%update-instance ,instance)))))

(defun %slot-place (object name)
  "Return the index of the slot NAME of OBJECT, or its cell if it is shared, or else NIL."
  (let* ((slots (and (%instance-p object) (%current-slots object)))
         (index (%position name nil (lambda (slot) (%slot-name slot)) slots)))
    (and index (or (%slot-cell (nth index slots)) index))))

(defun %raw-slot (object name)
  "Return what the slot NAME of OBJECT holds, which is the missing mark if it is unbound."
  (let ((place (%slot-place object name)))
    (cond ((consp place) (car place))
          (place (%ref object place))
          (t (values (slot-missing (class-of object) object name 'slot-value))))))

(defun %set-slot (object name new)
  (let ((place (%slot-place object name)))
    (cond ((consp place) (%set-car place new))
          (place (%set object place new))
          (t (slot-missing (class-of object) object name 'setf new)
             new))))

(defgeneric slot-missing (class object name operation &optional new)
  (:documentation "Called when OBJECT has no slot called NAME.")
  (:method (class object name operation &optional new)
    (error "The slot ~s is missing from the object ~s." name object)))

(defun slot-value (object name)
  "Return the value of the slot NAME of OBJECT."
  (let ((value (%raw-slot object name)))
    (if (%missing-p value) (values (slot-unbound (class-of object) object name)) value)))

(defsetf slot-value %set-slot)

(defgeneric slot-unbound (class instance name)
  (:documentation "Called when an unbound slot is read.")
  (:method (class instance name) (error 'unbound-slot :name name :instance instance)))

(defun slot-boundp (object name)
  "Has the slot NAME of OBJECT a value?"
  (if (%slot-place object name)
      (not (%missing-p (%raw-slot object name)))
      (and (slot-missing (class-of object) object name 'slot-boundp) t)))

(defun slot-makunbound (object name)
  "Take away the value of the slot NAME of OBJECT."
  (if (%slot-place object name)
      (%set-slot object name (%missing))
      (slot-missing (class-of object) object name 'slot-makunbound))
  object)

(defun slot-exists-p (object name)
  "Has OBJECT a slot called NAME?"
  (and (%slot-place object name) t))

(defun %slot-names (instance)
  (%map (lambda (slot) (%slot-name slot)) (%current-slots instance)))

(defmacro with-slots (slots instance &body body)
  "Run BODY with each name or (variable name) in SLOTS standing for a slot of INSTANCE."
  (let ((object (%temp)))
    `(let ((,object ,instance))
       (symbol-macrolet ,(mapcar (lambda (spec)
                                   `(,(%first-atom spec)
                                     (slot-value ,object ',(car (last (%listify spec))))))
                                 slots)
         ,@body))))

(defmacro with-accessors (accessors instance &body body)
  "Run BODY with each (variable accessor) in ACCESSORS standing for a call on INSTANCE."
  (let ((object (%temp)))
    `(let ((,object ,instance))
       (symbol-macrolet ,(mapcar (lambda (spec) `(,(first spec) (,(second spec) ,object)))
                                 accessors)
         ,@body))))
