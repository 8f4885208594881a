;;;; Classes. They refer to each other by name, and one that is defined anew changes in place. So
;;;; the kind of an instance is a layout: a copy of its class as it was when the instance was made.

(%defrecord %class
  %class-name
  %class-precedence                     ; its own name and those of all its superclasses, in order
  %class-slots                          ; the inherited ones too, in an instance's order
  %class-metaclass
  %class-supers
  %class-direct-slots
  %class-direct-initargs
  %class-default-initargs               ; a plist of functions, with the inherited ones last
  %class-report                         ; a condition's string or function
  %class-itself                         ; in a layout, the class that it is a copy of
  %class-layout)                        ; NIL if outdated, or while a parent is undefined

(%defrecord slot
  %slot-name
  %slot-initargs
  %slot-initializer                     ; a function that runs the initform
  %slot-cell)                           ; a list of the value, if all instances share the slot

(defmacro %class-p (object) `(eq (%kind ,object) '%class))
(defmacro %instance-p (object) `(%class-p (%kind ,object)))

(defvar %*built-in-classes*
    '((t) (number t) (real number) (rational real) (integer rational) (fixnum integer)
      (bignum integer) (ratio rational) (float real) (single-float float)
      (double-float single-float)       ; the one format of float goes by both names
      (complex number) (character t) (symbol t) (sequence t) (list sequence) (cons list)
      (null symbol list) (array t) (vector array sequence) (string vector) (bit-vector vector)
      (function t) (generic-function function) (standard-generic-function generic-function)
      (hash-table t) (package t) (pathname t) (logical-pathname pathname) (random-state t)
      (readtable t) (restart t) (stream t) (string-stream stream) (file-stream stream)
      (broadcast-stream stream) (concatenated-stream stream) (echo-stream stream)
      (synonym-stream stream) (two-way-stream stream) (standard-object t) (structure-object t)
      (condition t) (method standard-object) (standard-method method) (method-combination t)
      (class standard-object) (standard-class class) (structure-class class) (built-in-class class))
  "Each is a name and those of its superclasses.")

(defun find-class (name &optional (error-p t) scope)
  "Return the class called NAME."
  (cond ((%class-p (%symbol-type name)) (%symbol-type name))
        ((assoc name %*built-in-classes*)
         (%build-class name
                       (cond ((%memq name '(standard-object condition)) 'standard-class)
                             ((eq name 'structure-object) 'structure-class)
                             (t 'built-in-class))
                       (cdr (assoc name %*built-in-classes*)) nil nil))
        (error-p (error "There is no class named ~s." name))))

(defsetf find-class (name &optional error-p scope) (class)
  `(progn ,error-p ,scope (%set-class ,name ,class)))

(defun %set-class (name class)
  (%changing ((setf find-class) class name)
    (%check-definable name nil)
    (%symbol-type name (%check-type class '(or class null)))))

(defun class-name (class)
  "Return the name of CLASS."
  (%class-name (%check class %class-p class)))

(defun class-of (object)
  "Return the class of OBJECT."
  (let ((kind (%kind object)))
    (if (%class-p kind)
        (%class-itself kind)
        (find-class
         (cond ((integerp object)
                (if (<= most-negative-fixnum object most-positive-fixnum) 'fixnum 'bignum))
               ((consp object) 'cons)
               ((floatp object) 'double-float)
               ((symbolp object) (if object 'symbol 'null))
               ((characterp object) 'character)
               ((functionp object) (if (%generic-p object) 'standard-generic-function 'function))
               ((stringp object) 'string)
               ((bit-vector-p object) 'bit-vector)
               ((vectorp object) 'vector)
               ((arrayp object) 'array)
               ((streamp object) (%stream-class object))
               ((eq kind '%ratio) 'ratio)
               ((eq kind '%complex) 'complex)
               ((eq kind '%class) (%class-metaclass object))
               ((assoc kind %*built-in-classes*) kind)
               (t t))))))

(defun %precedence (object)
  "Return the names of the classes of OBJECT, most specific first."
  (%class-precedence (class-of object)))

(defun %ancestors (name)
  (%class-precedence (find-class name)))

;; The standard's order: a class comes before its superclasses, and they keep the order that they
;; were listed in. Of several that may come next, the parent of the latest class placed wins.
(defun %linearize (name supers)
  (if (cdr supers)
      (let* ((left (remove-duplicates (apply #'append (mapcar #'%ancestors supers))))
             (rules (cons (cons name supers)
                          (mapcar (lambda (it) (cons it (%class-supers (find-class it)))) left)))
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
      (cons name (and supers (%ancestors (car supers))))))

(defun %slot-definition (name &optional initargs initializer shared-p)
  (%make 'slot name initargs initializer
         (and shared-p (list (if initializer (funcall initializer) (%missing))))))

(defun %inherit-slots (slots direct)
  "Return SLOTS with the more specific definitions DIRECT merged in."
  (dolist (slot direct slots)
    (let ((old (%find-slot (%slot-name slot) slots)))
      (setq slots (if old
                      (substitute (%make 'slot (%slot-name slot)
                                         (append (%slot-initargs slot) (%slot-initargs old))
                                         (or (%slot-initializer slot) (%slot-initializer old))
                                         (%slot-cell slot))
                                  old slots)
                      (append slots (list slot)))))))

(defun %find-slot (name slots)
  (%find name nil (lambda (slot) (%slot-name slot)) slots))

(defun %build-class (name metaclass supers direct initargs &optional old)
  "Make a class, out of the OLD one if there is one."
  (let ((class (or old (%resize (%object '%class) 11 nil))))
    (setf (%class-name class) name
          (%class-metaclass class) metaclass
          (%class-supers class) supers
          (%class-direct-slots class) direct
          (%class-direct-initargs class) initargs
          (%class-itself class) class)
    (%symbol-type name class)
    (%inherit class)))

(defun %inherit (class)
  "Work out what CLASS gets from its superclasses."
  (let ((precedence (%linearize (%class-name class) (%defined-supers (%class-supers class))))
        (slots nil)
        (initargs nil))
    (dolist (name (%reverse-onto precedence nil))
      (setq slots (%inherit-slots slots (%class-direct-slots (find-class name))))
      (setq initargs (append (%class-direct-initargs (find-class name)) initargs)))
    (setf (%class-precedence class) precedence
          (%class-slots class) slots
          (%class-default-initargs class) initargs)
    (%renew-layout class)))

(defun %defined-supers (supers)
  (or (remove-if-not (lambda (super) (find-class super nil)) supers)
      (and supers '(standard-object))))

(defun %renew-layout (class)
  "Give CLASS a new layout, which outdates its instances. A structure's class is its own layout."
  (when (%class-layout class)
    (setf (%class-layout (%class-layout class)) nil))
  (let ((layout (cond ((not (eq (%class-metaclass class) 'standard-class)) class)
                      ((not (%undefined-ancestor class)) (%from class 0)))))
    (when layout
      (setf (%class-layout layout) layout))
    (setf (%class-layout class) layout)
    class))

(defun %undefined-ancestor (class)
  (find-if-not (lambda (name) (find-class name nil)) (%all-supers class)))

(defun %all-supers (class)
  "Return the names that CLASS and its ancestors list as superclasses, be they defined or not."
  (%apply 'append (%map (lambda (name) (%class-supers (find-class name)))
                        (%class-precedence class))))

(defvar %*classes* nil "The names of the model's classes, newest first.")

(defun %define-class (name metaclass supers direct initargs)
  "Define one of the model's classes. It may be defined already, and its superclasses not yet."
  (%check-definable name nil)
  (dolist (super supers)
    (%check-superclass name metaclass super))
  (%linearize name (%defined-supers supers)) ; if this fails, it is before anything has changed
  (let* ((old (find-class name nil))
         (same-p (and old (eq (%class-name old) name)
                      (eq metaclass 'standard-class) (eq (%class-metaclass old) metaclass))))
    (when same-p
      (%retire-slots old direct))
    (pushnew name %*classes*)
    (dolist (super supers)
      (pushnew name (%note super '%heirs)))
    (%update-heirs (%build-class name metaclass supers direct initargs (and same-p old)))))

(defun %check-superclass (name metaclass super)
  (let ((class (find-class super nil)))
    (cond ((or (eq super name) (and class (%memq name (%all-supers class))))
           (error "The class ~s cannot be its own superclass." name))
          ((and class (not (eq super t)) (not (eq (%class-metaclass class) metaclass)))
           (error "~s is a ~s, and cannot be a superclass of the ~s ~s."
                  super (%class-metaclass class) metaclass name)))))

(defun %retire-slots (class successors)
  "Remove the accessors of CLASS, and hand the values of its shared slots to their SUCCESSORS."
  (dolist (method (%note (%class-name class) '%accessors))
    (when (%generic-p (fboundp (%method-name method)))
      (remove-method (fdefinition (%method-name method)) method)))
  (%set-note (%class-name class) '%accessors nil)
  (dolist (new successors)
    (let ((old (%find-slot (%slot-name new) (%class-direct-slots class))))
      (when (and old (%slot-cell old) (%slot-cell new))
        (setf (%slot-cell new) (%slot-cell old))))))

(defun %update-heirs (class)
  "Tell the subclasses of CLASS and the generic functions that it has changed. Return CLASS."
  (dolist (entry %*generics*)
    (setf (%generic-cache (cdr entry)) nil))
  (dolist (name (%note (%class-name class) '%heirs) class)
    (let ((heir (find-class name nil)))
      (when (and heir (eq (%class-metaclass heir) 'standard-class)
                 (%memq (%class-name class) (%class-supers heir)))
        (%update-heirs (%inherit heir))))))
