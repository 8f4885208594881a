;;;; DEFSTRUCT. A structure is an instance of a class (see classes.lisp), or with :TYPE a plain list
;;;; or vector. Its slot descriptions are noted on its name, for structures that include it.

(defun %structure-p (object)
  (and (%instance-p object) (eq (%class-metaclass (%kind object)) 'structure-class)))

(defun copy-structure (structure)
  "Return a shallow copy of STRUCTURE."
  (%from (%check structure %structure-p structure-object) 0))

(defun %symbol-from (&rest parts)
  (%ordinary-symbol (%apply '%join (mapcar #'string parts))))

(defun %structure-slots (options specs)
  "Return a description (name default option...) of each slot, the included ones first."
  (destructuring-bind (&optional parent &rest changes) (cdr (assoc :include options))
    (when (and parent (not (%note parent '%structure)))
      (error "~s is not a structure, and cannot be included." parent))
    (append (mapcar (lambda (slot) (or (assoc (car slot) (mapcar #'%listify changes)) slot))
                    (and parent (cdr (%note parent '%structure))))
            (mapcar (lambda (spec)
                      (%check-keys (cddr (%listify spec)) '(nil :type :read-only))
                      (%listify spec))
                    specs))))

(defun %slot-type (slot)
  "Return the type to check values of SLOT against. Every float here is a double."
  (subst 'float 'single-float (getf (cddr slot) :type t)))

(defun %constructor-parameters (slots parameters)
  "Return a constructor's lambda list, with the slots' defaults where it gives none."
  (let* ((defaults nil)
         (named nil)
         (filled (mapcar (lambda (parameter)
                           (let* ((spec (%listify parameter))
                                  (name (car (last (%listify (car spec))))))
                             (push name named)
                             (cond ((%lambda-keyword-p name)
                                    (setq defaults (%memq name '(&optional &key)))
                                    name)
                                   ((and defaults (not (cdr spec)))
                                    (list (car spec) (second (assoc name slots))))
                                   (t parameter))))
                         parameters)))
    (append filled
            (unless (%memq '&aux filled) '(&aux))
            (mapcan (lambda (slot) (unless (%memq (car slot) named) `((,(car slot) ,(cadr slot)))))
                    slots))))

(defun %constructor-form (option slots maker)
  (let* ((variables (mapcar (lambda (slot) (if (cddr option) (car slot) (%temp))) slots))
         (parameters (if (cddr option)
                         (%constructor-parameters slots (third option))
                         `(&key ,@(mapcar (lambda (slot variable)
                                            `((,(%keyword (car slot)) ,variable) ,(cadr slot)))
                                          slots variables)))))
    `(%define-function
      ',(second option)
      (%named-lambda (,(second option) ,(or (third option) `(&key ,@(mapcar #'car slots)))) nil
                     ,parameters
        (,@maker ,@(mapcar (lambda (slot variable)
                             (if (eq (%slot-type slot) t)
                                 variable
                                 `(%check-type ,variable ',(%slot-type slot))))
                           slots variables))))))

(defmacro defstruct (name-and-options &rest specs)
  "Define a structure type, with its constructor, accessors, predicate and copier."
  (let* ((name (%first-atom name-and-options))
         (options (mapcar #'%listify (cdr (%listify name-and-options))))
         (doc (and (stringp (car specs)) (pop specs)))
         (slots (%structure-slots options specs))
         (type (second (assoc :type options)))
         (maker (cond ((not type) '(%make %class))
                      (t `(,(if (eq type 'list) 'list 'vector)
                           ,@(and (assoc :named options) `(',name))))))
         (printer (or (assoc :print-function options) (assoc :print-object options))))
    (dolist (option options)
      (unless (%memq (car option) '(:conc-name :constructor :copier :predicate :include :type :named
                                    :print-function :print-object))
        (%unsupported (format nil "The DEFSTRUCT option ~s" (car option)))))
    (%set-note name '%structure (cons name slots))
    `(let ((%class (%define-structure ',name ',options ',slots ,doc)))
       ,@(mapcan (lambda (option)
                   (cond ((not (eq (car option) :constructor)) nil)
                         ((second option) (list (%constructor-form option slots maker)))
                         ((not (cdr option))
                          (list (%constructor-form (list nil (%symbol-from "MAKE-" name)) slots
                                                   maker)))))
                 (if (assoc :constructor options) options '((:constructor))))
       ,@(when (second printer)
           `((%add-method 'print-object nil '(,name t)
                          (lambda (%arguments %next)
                            (funcall #',(second printer) (first %arguments) (second %arguments)
                                     ,@(and (eq (car printer) :print-function) '(0)))))))
       ',name)))

(defun %define-structure (name options slots doc)
  "Define everything for a structure but its constructors, and return its class if it has one."
  (flet ((option (key default) (if (cdr (assoc key options)) (second (assoc key options)) default)))
    (let ((class (unless (option :type nil)
                   (%define-class name 'structure-class (list (option :include 'structure-object))
                                  (mapcar (lambda (slot) (%slot-definition (car slot)))
                                          slots) nil)))
          (prefix (if (assoc :conc-name options)
                      (or (option :conc-name "") "")
                      (%join (string name) "-")))
          (index (if (and (option :type nil) (assoc :named options)) 0 -1))
          (copier (option :copier (%symbol-from "COPY-" name)))
          (predicate (option :predicate (%symbol-from name "-P"))))
      (%set-note name 'structure doc)
      (when (and predicate (or class (eq index 0)))
        (%define-function predicate
                          (if class
                              (lambda (object) (or (eq (%kind object) class) (typep object name)))
                              (lambda (object)
                                (and (typep object `(and sequence (not null)))
                                     (eq (elt object 0) name))))))
      (when copier
        (%define-function copier (if class #'copy-structure #'copy-seq)))
      (dolist (slot slots class)
        (%define-accessor (%symbol-from prefix (car slot)) slot class (incf index))))))

(defun %define-accessor (name slot class index)
  (let ((type (%slot-type slot)) (owner (and class (class-name class))))
    (unless (and (%memq (%note name '%reads) (and class (cdr (%class-precedence class)))) (fboundp name))
      (%set-note name '%reads owner)
      (%define-function name
                        (if class
                            (lambda (object)
                              (%ref (if (eq (%kind object) class) object (%owned object owner name))
                                    index))
                            (lambda (object) (elt object index))))
      (%define-function `(setf ,name)
                        (unless (getf (cddr slot) :read-only)
                          (lambda (new object)
                            (unless (eq type t)
                              (%check-type new type))
                            (cond ((eq (%kind object) (or class 0)) (%set object index new))
                                  (class (%set (%owned object owner name) index new))
                                  (t (setf (elt object index) new)))))))))

(defun %owned (object owner accessor)
  (if (%memq owner (%precedence object)) object (%type-error object owner accessor)))
