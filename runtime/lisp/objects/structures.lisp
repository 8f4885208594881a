;;;; DEFSTRUCT. A structure is an instance of a class (see classes.lisp), or with :TYPE a plain list
;;;; or vector. Its name has a note (type slot...), for the structures that include it.

(defun %structure-p (object)
  (and (%instance-p object) (eq (%class-metaclass (%kind object)) 'structure-class)))

(defun copy-structure (structure)
  "Return a shallow copy of STRUCTURE."
  (%from (%check structure %structure-p structure-object) 0))

(defun %symbol-from (&rest parts)
  (values (intern (%apply '%join (mapcar #'string parts)))))

(defun %structure-option (key options &optional default)
  (if (cdr (assoc key options)) (second (assoc key options)) default))

(defun %structure-slots (name options specs)
  "Return a description (name default option...) of each slot, the included ones first. With :TYPE,
each place that is skipped or holds the structure's name has one too, with 0 for a name."
  (let* ((type (%structure-option :type options))
         (skipped (make-list (%structure-option :initial-offset options 0)
                             :initial-element (list 0 (if (eq type 'list) nil 0))))
         (slots (append (%included-slots type (cdr (assoc :include options)))
                        skipped
                        (and type (assoc :named options) `((0 ',name)))
                        (mapcar #'%listify specs))))
    (dolist (slot slots)
      (%check-keys (cddr slot) '(nil :type :read-only)))
    (%check-distinct (mapcar #'%keyword (remove 0 (mapcar #'car slots))) "slot")
    (cond ((and skipped (not type)) (%program-error ":INITIAL-OFFSET needs a :TYPE."))
          ((and type (%structure-option :predicate options) (not (assoc :named options)))
           (%program-error "With a :TYPE, :PREDICATE needs :NAMED.")))
    slots))

(defun %included-slots (type option)
  "Return the slots of the parent that the :INCLUDE OPTION names, with the changes that it gives."
  (when option
    (let* ((parent (%note (car option) '%structure)) (slots (cdr parent)))
      (unless (and parent (equal (car parent) type))
        (error "~s is not a structure of the same :TYPE, and cannot be included." (car option)))
      (dolist (change (mapcar #'%listify (cdr option)) slots)
        (let ((old (or (assoc-if (lambda (it) (and (symbolp it) (string= it (car change)))) slots)
                       (error "~s has no slot ~s." (car option) (car change)))))
          (setq slots (substitute `(,(car old) ,(second change) ,@(cddr change) ,@(cddr old))
                                  old slots)))))))

(defun %slot-type (slot)
  (getf (cddr slot) :type t))

(defun %parameter-variables (parameter)
  (let ((spec (%listify parameter)))
    (append (last (%listify (car spec))) (cddr spec) nil)))

(defun %checked-slot-form (slot form)
  (if (eq (%slot-type slot) t)
      form
      `(%let (%new) (,form)
         (if (typep %new ',(%slot-type slot)) %new (%check-type %new ',(%slot-type slot))))))

(defun %constructor-form (name type slots parameters)
  "Define a constructor with the given PARAMETERS. A bare &AUX variable leaves its slot unset."
  (let* ((variables (mapcan #'%parameter-variables parameters))
         (unset (remove-if #'cdr (mapcar #'%listify (cdr (%memq '&aux parameters)))))
         (items (mapcar (lambda (slot)
                          (unless (assoc (car slot) unset)
                            (%checked-slot-form
                             slot (if (%memq (car slot) variables) (car slot) (second slot)))))
                        slots)))
    `(%define-function
      ',name
      (%named-lambda (,name ,parameters) nil
          ,(%with-defaults parameters (lambda (variable) (second (assoc variable slots))))
        ,(cond ((not type) `(%make %class ,@items))
               ((eq type 'list) `(list ,@items))
               (t `(%as-type ',type (list ,@items))))))))

(defun %keyword-constructor-form (name type slots)
  "The variables are new symbols, so that a slot's default form cannot see another slot."
  (let ((slots (mapcar (lambda (slot)
                         (if (eq (car slot) 0) slot (cons (copy-symbol (car slot)) (cdr slot))))
                       slots)))
    (%constructor-form name type slots `(&key ,@(remove 0 (mapcar #'car slots))))))

(defun %constructor-forms (name options slots)
  (let ((type (%structure-option :type options)))
    (mapcan (lambda (option)
              (let ((constructor (if (cdr option) (second option) (%symbol-from "MAKE-" name))))
                (cond ((or (not (eq (car option) :constructor)) (not constructor)) nil)
                      ((cddr option)
                       (list (%constructor-form constructor type slots (third option))))
                      (t `((%set-note ',name '%constructor ',constructor)
                           ,(%keyword-constructor-form constructor type slots))))))
            (if (assoc :constructor options) options '((:constructor))))))

(defmacro defstruct (name-and-options &rest specs)
  "Define a structure type, with its constructor, accessors, predicate and copier."
  (let* ((name (%first-atom name-and-options))
         (options (mapcar #'%listify (cdr (%listify name-and-options))))
         (doc (and (stringp (car specs)) (pop specs)))
         (slots (%structure-slots name options specs))
         (printer (or (assoc :print-function options) (assoc :print-object options))))
    (%check-options options '(:conc-name :copier :predicate :include :type :named :initial-offset
                              :print-function :print-object)
                    :constructor)
    (%set-note name '%structure (cons (%structure-option :type options) slots))
    `(let ((%class (%define-structure ',name ',options ',slots ,doc)))
       ,@(%constructor-forms name options slots)
       ,@(and printer (list (%printer-form name printer)))
       ',name)))

(defun %printer-form (name option)
  `(%add-method 'print-object nil '(,name t) '(object stream)
                (lambda (%arguments %next)
                  ,(if (second option)
                       `(funcall #',(second option) (first %arguments) (second %arguments)
                                 ,@(and (eq (car option) :print-function) '(%*depth*)))
                       `(funcall (%method-function (find-method #'print-object nil '(t t)))
                                 %arguments nil)))))

(defun %define-structure (name options slots doc)
  "Define everything for a structure but its constructors, and return its class if it has one."
  (let* ((type (%structure-option :type options))
         (class (unless type
                  (%define-class name 'structure-class
                                 (list (%structure-option :include options 'structure-object))
                                 (mapcar (lambda (slot) (%slot-definition (car slot))) slots) nil)))
         (prefix (if (assoc :conc-name options)
                     (%structure-option :conc-name options)
                     (%join (string name) "-")))
         (copier (%structure-option :copier options (%symbol-from "COPY-" name)))
         (predicate (%structure-option :predicate options (%symbol-from name "-P")))
         (index -1))
    (%set-note name 'structure doc)
    (%set-note name '%constructor nil)
    (when (and predicate (or class (assoc :named options)))
      (%define-function predicate
                        (if class
                            (lambda (object) (or (eq (%kind object) class) (typep object name)))
                            (%name-test name type (position `(0 ',name) slots :test #'equal)))))
    (when copier
      (%define-function copier
                        (if class
                            (lambda (object) (copy-structure (%owned object name copier)))
                            #'copy-seq)))
    (dolist (slot slots class)
      (incf index)
      (unless (eq (car slot) 0)
        (%define-accessor (if prefix (%symbol-from prefix (car slot)) (car slot))
                          slot class index)))))

(defun %name-test (name type index)
  "Return the predicate of a structure that is a list or a vector, with its NAME at INDEX."
  (lambda (object)
    (if (eq type 'list)
        (do ((rest object (cdr rest)) (i 0 (+ i 1)))
            ((or (atom rest) (= i index)) (and (consp rest) (eq (car rest) name))))
        (and (vectorp object) (< index (length object)) (eq (aref object index) name)))))

;; An instance of a subclass, or one from before a redefinition, has its slot looked up by name.
(defun %define-accessor (name slot class index)
  (let ((owner (and class (class-name class))) (key (car slot)))
    (unless (and class (%memq (%note name '%reads) (cdr (%class-precedence class))) (fboundp name))
      (%set-note name '%reads owner)
      (%define-function name
                        (if class
                            (lambda (object)
                              (if (eq (%kind object) class)
                                  (%ref object index)
                                  (%raw-slot (%owned object owner name) key)))
                            (lambda (object) (elt object index))))
      (when class
        (%symbol-expander name (lambda (form scope one)
                                 (if (%fits-p (cdr form) 1 nil)
                                     `(%field ,(second form) ',class '(,index . ,name))
                                     form))))
      (%define-function `(setf ,name)
                        (unless (getf (cddr slot) :read-only)
                          (%slot-writer name slot class index))))))

(defun %slot-writer (name slot class index)
  "A closure is the slower to call the more that it captures, so the usual case has its own."
  (let* ((type (%slot-type slot))
         (other (lambda (new object)
                  (if class
                      (%set-slot (%owned object (class-name class) name) (car slot) new)
                      (setf (elt object index) new))))
         (writer (lambda (new object)
                   (if (eq (%kind object) (if class class 0))
                       (%set object index new)
                       (funcall other new object))))
         (fits-p (unless (eq type t) (%eval `(lambda (%new) (typep %new ',type))))))
    (if fits-p
        (lambda (new object)
          (funcall writer (if (funcall fits-p new) new (%check-type new type name)) object))
        writer)))

;; A call of an accessor becomes this, which takes an instance of just that class straight to its
;; slot. PLACE is (index . accessor).
(%defprimitive %field (object class place) (funcall (cdr place) object))

(defun %owned (object owner accessor)
  (if (%memq owner (%precedence object)) object (%type-error object owner accessor)))
