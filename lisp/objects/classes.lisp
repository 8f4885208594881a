;;;; Classes and instances. An instance is an object whose kind is its class. A class refers to
;;;; other classes by name, so instances outlive a redefinition.

(%defrecord %class
  %class-name
  %class-precedence                     ; its own name and those of all its superclasses, in order
  %class-slots                          ; the inherited ones too, in an instance's order
  %class-metaclass
  %class-supers
  %class-direct-slots
  %class-default-initargs
  %class-report)                        ; a condition's string or function

(%defrecord slot
  %slot-name
  %slot-initargs
  %slot-initializer                     ; a function that runs the initform
  %slot-cell)                           ; a list of the value, if all instances share the slot

(defmacro %class-p (object) `(eq (%kind ,object) '%class))
(defmacro %instance-p (object) `(%class-p (%kind ,object)))

(defvar %*built-in-classes*
    '((t) (number t) (real number) (rational real) (integer rational) (fixnum integer)
      (bignum integer) (ratio rational) (float real) (double-float float) (single-float float)
      (complex number) (character t) (symbol t) (sequence t) (list sequence) (cons list)
      (null symbol list) (array t) (vector array sequence) (string vector) (bit-vector vector)
      (function t) (generic-function function) (standard-generic-function generic-function)
      (hash-table t) (package t) (pathname t) (random-state t) (restart t) (stream t)
      (string-stream stream) (file-stream stream) (standard-object t) (structure-object t)
      (condition t) (method standard-object) (standard-method method) (class standard-object)
      (standard-class class) (structure-class class) (built-in-class class)))

(defun find-class (name &optional (error-p t) scope)
  "Return the class called NAME."
  (cond ((%class-p (%symbol-type name)) (%symbol-type name))
        ((assoc name %*built-in-classes*)
         (%build-class name 'built-in-class (cdr (assoc name %*built-in-classes*)) nil nil))
        (error-p (error "There is no class named ~s." name))))

(defun class-name (class)
  "Return the name of CLASS."
  (%class-name (%check class %class-p class)))

(defun class-of (object)
  "Return the class of OBJECT."
  (let ((kind (%kind object)))
    (if (%class-p kind)
        kind
        (find-class
         (cond ((integerp object)
                (if (<= most-negative-fixnum object most-positive-fixnum) 'fixnum 'bignum))
               ((consp object) 'cons)
               ((floatp object) 'double-float)
               ((symbolp object) (if object 'symbol 'null))
               ((characterp object) 'character)
               ((functionp object) (if (%generic-p object) 'standard-generic-function 'function))
               ((arrayp object) (find-if (lambda (type) (typep object type))
                                         '(string bit-vector vector array)))
               ((streamp object) (if (%stream-file object) 'file-stream 'string-stream))
               (t (case kind
                    (%ratio 'ratio) (%complex 'complex) (%class (%class-metaclass object)) (t kind))))))))

(defun %precedence (object)
  "Return the names of the classes of OBJECT, most specific first."
  (%class-precedence (class-of object)))

(defun %superclasses (name)
  (%class-supers (find-class name)))

;; The standard's order: a class comes before its superclasses, and they keep the order that they
;; were listed in. Of several that may come next, the parent of the latest class placed wins.
(defun %linearize (name supers)
  (if (cdr supers)
      (let* ((left (remove-duplicates (mapcan (lambda (super)
                                                (copy-list (%class-precedence (find-class super))))
                                              supers)))
             (rules (cons (cons name supers) (mapcar (lambda (n) (cons n (%superclasses n))) left)))
             (placed (list name)))
        (flet ((free-p (class)
                 (and (%memq class left)
                      (notany (lambda (rule)
                                (intersection (ldiff rule (or (%memq class rule) rule)) left))
                              rules))))
          (%while left
            (push (or (some (lambda (class) (find-if #'free-p (cdr (assoc class rules)))) placed)
                      (error "The superclasses of ~s cannot be put in a consistent order." name))
                  placed)
            (setq left (remove (car placed) left))))
        (reverse placed))
      (cons name (and supers (%class-precedence (find-class (car supers)))))))

(defun %slot-definition (name &optional initargs initializer shared-p)
  (%make nil name initargs initializer
         (and shared-p (list (if initializer (funcall initializer) (%missing))))))

(defun %inherit-slots (slots direct)
  "Return SLOTS with the more specific definitions DIRECT merged in."
  (dolist (slot direct slots)
    (let ((old (find (%slot-name slot) slots :key (lambda (old) (%slot-name old)))))
      (setq slots (if old
                      (substitute (%make nil (%slot-name slot) (append (%slot-initargs slot) (%slot-initargs old))
                                         (or (%slot-initializer slot) (%slot-initializer old)) (%slot-cell slot))
                                  old slots)
                      (append slots (list slot)))))))

(defun %build-class (name metaclass supers direct initargs)
  (let ((precedence (%linearize name supers)) (slots nil))
    (dolist (super (%reverse-onto (cdr precedence) nil))
      (setq slots (%inherit-slots slots (%class-direct-slots (find-class super)))))
    (%symbol-type name (%make '%class name precedence (%inherit-slots slots direct) metaclass supers
                         direct initargs nil))))

(defvar %*classes* nil "The names of the model's classes, newest first.")

(defun %define-class (name metaclass supers direct initargs)
  "Define one of the model's classes, and build anew those that inherit from it."
  (%check-definable name nil)
  (let ((class (%build-class name metaclass supers direct initargs)))
    (dolist (other (reverse (pushnew name %*classes*)) class)
      (let ((old (find-class other nil)))
        (when (and old (%memq name (%class-supers old)) (not (eq metaclass 'structure-class)))
          (setf (%class-report (%define-class other (%class-metaclass old) (%class-supers old)
                                              (%class-direct-slots old) (%class-default-initargs old)))
                (%class-report old)))))))

(defun %all-options (key options)
  (%collecting (%while (setq options (%find-key options key)) (%collect (pop options)))))

(defun %class-form (definer name supers specs options)
  "Expand DEFCLASS or DEFINE-CONDITION. DEFINER is the function that makes the class."
  (let ((specs (%map '%listify specs)))
    (dolist (option options)
      (unless (%memq (car option) '(:documentation :default-initargs :report))
        (%unsupported (format nil "The class option ~s" (car option)))))
    `(let ((%class (,definer ',name 'standard-class ',supers (list ,@(%map '%slot-form specs))
                             (list ,@(%initarg-forms (cdr (assoc :default-initargs options)))))))
       (%set-note ',name 'type ,(second (assoc :documentation options)))
       ,@(%map (lambda (spec) `(%define-slot-methods ',name ',spec)) specs)
       %class)))

(defun %initarg-forms (initargs)
  (when initargs
    `(',(car initargs) (lambda () ,(cadr initargs)) ,@(%initarg-forms (cddr initargs)))))

(defun %slot-form (spec)
  (%check-keys (cdr spec) '(nil :initarg :initform :reader :writer :accessor :allocation :type
                            :documentation))
  `(%slot-definition ',(car spec) ',(%all-options :initarg (cdr spec))
                     ,(and (%find-key (cdr spec) :initform)
                           `(lambda () ,(getf (cdr spec) :initform)))
                     ,(eq (getf (cdr spec) :allocation) :class)))

(defun %define-slot-methods (class spec)
  (let ((slot (car spec)) (accessors (%all-options :accessor (cdr spec))))
    (dolist (reader (%append accessors (%all-options :reader (cdr spec))))
      (%add-method reader nil (list class)
                   (lambda (arguments next)
                     (%apply (lambda (object) (slot-value object slot)) arguments))))
    (dolist (writer (%append (%map (lambda (name) `(setf ,name)) accessors)
                             (%all-options :writer (cdr spec))))
      (%add-method writer nil (list t class)
                   (lambda (arguments next)
                     (%set-slot (second arguments) slot (first arguments)))))))

(defmacro defclass (name supers slots &rest options)
  "Define a class."
  (%class-form '%define-class name (or supers '(standard-object)) slots options))

;;; Slots

(defun %slot-index (object name)
  "Return (index . cell) for the slot NAME, if OBJECT has it."
  (let ((slots (and (%instance-p object) (%class-slots (%kind object)))) (index 0))
    (%while (and slots (not (eq (%slot-name (car slots)) name)))
      (setq slots (cdr slots) index (+ index 1)))
    (cond (slots (cons index (%slot-cell (car slots))))
          ((%outdated-p object)
           (%fill-slots object (%adopt object (find-class (%class-name (%kind object)))) nil)
           (%slot-index object name)))))

(defun %outdated-p (object)
  "Was OBJECT made before its class was defined anew?"
  (and (%instance-p object)
       (eq (%class-metaclass (%kind object)) 'standard-class)
       (not (eq (%kind object) (find-class (%class-name (%kind object)))))))

(defun %raw-slot (object name)
  (let ((place (%slot-index object name)))
    (cond ((not place) (slot-missing (class-of object) object name 'slot-value))
          ((cdr place) (cadr place))
          (t (%ref object (car place))))))

(defun %set-slot (object name new)
  (let ((place (%slot-index object name)))
    (cond ((not place) (slot-missing (class-of object) object name 'setf new) new)
          ((cdr place) (%set-car (cdr place) new))
          (t (%set object (car place) new)))))

(defgeneric slot-missing (class object name operation &optional new)
  (:documentation "Called when OBJECT has no slot called NAME.")
  (:method (class object name operation &optional new)
    (error "The slot ~s is missing from the object ~s." name object)))

(defun slot-value (object name)
  "Return the value of the slot NAME of OBJECT."
  (let ((value (%raw-slot object name)))
    (if (%missing-p value) (slot-unbound (class-of object) object name) value)))

(defsetf slot-value %set-slot)

(defgeneric slot-unbound (class instance name)
  (:documentation "Called when an unbound slot is read.")
  (:method (class instance name) (error 'unbound-slot :name name :instance instance)))

(defun slot-boundp (object name)
  "Has the slot NAME of OBJECT a value?"
  (not (%missing-p (%raw-slot object name))))

(defun slot-makunbound (object name)
  "Take away the value of the slot NAME of OBJECT."
  (%set-slot object name (%missing))
  object)

(defun slot-exists-p (object name)
  "Has OBJECT a slot called NAME?"
  (and (%slot-index object name) t))

(defun %slot-names (object)
  (%map (lambda (slot) (%slot-name slot)) (%class-slots (%kind object))))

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
