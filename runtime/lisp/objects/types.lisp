;;;; Types. A symbol's type slot holds a class, or the expander that DEFTYPE made.

(defmacro deftype (name parameters &body body)
  "Make NAME a type, which stands for the type that BODY returns."
  (let ((parameters (%with-defaults parameters (constantly ''*))))
    `(progn (%check-definable ',name ,(%library-p %scope))
            (%symbol-type ',name ,(%macro-form name parameters body))
            ,(and (not (%library-p %scope)) `(%set-note ',name 'type ,(%docstring body)))
            ',name)))

(defun %with-defaults (parameters default)
  "Return the lambda list PARAMETERS. Where it gives no default, DEFAULT makes one for a variable."
  (let ((optional-p nil))
    (mapcar (lambda (parameter)
              (cond ((%lambda-keyword-p parameter)
                     (setq optional-p (%memq parameter '(&optional &key)))
                     parameter)
                    ((and optional-p (not (cdr (%listify parameter))))
                     (list (%first-atom parameter)
                           (funcall default (car (%parameter-variables parameter)))))
                    (t parameter)))
            parameters)))

(defun %type-expander (type)
  (let ((meaning (and (%namep (%first-atom type)) (%symbol-type (%first-atom type)))))
    (and (functionp meaning) meaning)))

(defun %expand-type (type)
  (funcall (%type-expander type) (%listify type) '(nil) nil))

(deftype bit () '(integer 0 1))
(deftype boolean () '(member t nil))
(deftype mod (limit) `(integer 0 (,limit)))
(deftype unsigned-byte (&optional bits) `(integer 0 ,(if (eq bits '*) '* (- (ash 1 bits) 1))))
(deftype short-float (&rest bounds) `(single-float ,@bounds))
(deftype long-float (&rest bounds) `(double-float ,@bounds))
(deftype base-char () '(and character (satisfies %ascii-p)))
(deftype extended-char () '(and character (not base-char)))
(deftype standard-char () '(and character (satisfies standard-char-p)))
(deftype compiled-function () 'function)

(deftype signed-byte (&optional bits)
  (if (eq bits '*) 'integer `(integer ,(- (ash 1 (- bits 1))) (,(ash 1 (- bits 1))))))

(%deffamily ({name} {what})
    ((consp "a cons") (characterp "a character") (functionp "a function")
     (numberp "a number") (complexp "a complex number") (realp "a rational or a float")
     (floatp "a float") (rationalp "an integer or a ratio") (integerp "an integer"))
  (defun {name} (object)
    "Is OBJECT {what}?"
    ({name} object)))

(%deffamily ({name} {kind} {what})
    ((simple-vector-p nil "a simple general vector")
     (simple-string-p t "a string with no fill pointer")
     (simple-bit-vector-p 'bit "a simple vector of bits")
     (hash-table-p 'hash-table "a hash table")
     (packagep 'package "a package")
     (pathnamep 'pathname "a pathname")
     (random-state-p 'random-state "a random state")
     (readtablep 'readtable "a readtable")
     (streamp 'stream "a stream"))
  (defun {name} (object)
    "Is OBJECT {what}?"
    (eq (%kind object) {kind})))

(defun %ascii-p (character)
  (< (%id character) 128))

(defun %ratio-p (object)
  (eq (%kind object) '%ratio))

(defun %type-predicate (type)
  (car (%find-key '(integer integerp float floatp double-float floatp number numberp real realp
                    rational rationalp ratio %ratio-p complex complexp single-float floatp
                    character characterp symbol symbolp keyword keywordp null null
                    cons consp list listp atom atom string stringp
                    vector vectorp array arrayp function functionp hash-table hash-table-p
                    simple-string simple-string-p simple-vector simple-vector-p
                    bit-vector bit-vector-p simple-bit-vector simple-bit-vector-p stream streamp
                    package packagep pathname pathnamep random-state random-state-p)
                  type)))

(defun typep (object type &optional scope)
  "Is OBJECT of TYPE?"
  (cond ((consp type) (and (%compound-typep object (car type) (cdr type)) t))
        ((%class-p type) (and (%memq (%class-name type) (%precedence object)) t))
        ((or (eq type t) (eq type '*)) t)
        ((not type) nil)
        ((%type-predicate type) (funcall (%type-predicate type) object))
        ((%type-expander type) (typep object (%expand-type type)))
        ((find-class type nil) (typep object (find-class type)))
        ((%array-shape type) (typep object (list type)))
        (t (error "Unknown type specifier: ~s" type))))

;; (typep x '(unsigned-byte 8)) becomes (and (integerp x) (%in-range-p x 0 255)).
(define-compiler-macro typep (object type)
  (let* ((type (and (consp type) (eq (car type) 'quote) (cadr type)))
         (range (and (not (%library-p %scope)) (%constant-range type))))
    (cond ((%type-predicate type) `(,(%type-predicate type) ,object))
          (range `(%let (%a) (,object) (and (integerp %a) (%in-range-p %a ,@range))))
          ((%namep type) `(%named-typep ,object ',type))
          (t %form))))

(defun %named-typep (object name)
  "TYPEP, for a NAME that has no predicate, and so is most often that of a class."
  (if (%class-p (%symbol-type name))
      (and (%memq (%class-name (%symbol-type name)) (%precedence object)) t)
      (typep object name)))

(defun %constant-range (type)
  (%integer-range (if (%memq (%first-atom type) '(bit mod signed-byte unsigned-byte))
                      (%expand-type type)
                      type)))

(defun %in-range-p (number low high)
  (and (cond ((consp low) (> number (car low))) ((numberp low) (>= number low)) (t t))
       (cond ((consp high) (< number (car high))) ((numberp high) (<= number high)) (t t))))

(defun %array-shape (type)
  "If TYPE is one of arrays, return (simple-p element-type dimensions), with * for what is open."
  (destructuring-bind (&optional name (first '*) (second '*) &rest others) (%listify type)
    (flet ((element () (if (eq first '*) '* (upgraded-array-element-type first))))
      (case name
        ((array simple-array)
         (list (eq name 'simple-array) (element)
               (if (integerp second) (make-list second :initial-element '*) second)))
        (vector `(nil ,(element) (,second)))
        (simple-vector `(t t (,first)))
        ((string base-string) `(nil character (,first)))
        ((simple-string simple-base-string) `(t character (,first)))
        (bit-vector `(nil bit (,first)))
        (simple-bit-vector `(t bit (,first)))))))

(defun %shape-fits-p (shape wanted)
  (flet ((fits-p (part wanted) (or (eq wanted '*) (eq part wanted))))
    (and (or (first shape) (not (first wanted)))
         (fits-p (second shape) (second wanted))
         (or (eq (third wanted) '*)
             (and (listp (third shape))
                  (eq (length (third shape)) (length (third wanted)))
                  (every #'fits-p (third shape) (third wanted)))))))

(defun %simple-array-p (array)
  (if (vectorp array)
      (%simple-p array)
      (not (or (adjustable-array-p array) (array-displacement array)))))

(defun %compound-typep (object name arguments)
  (flet ((is (type) (typep object type))
         (part-is (part types) (or (not types) (typep part (car types)))))
    (case name
      (and (every #'is arguments))
      (or (some #'is arguments))
      (not (not (is (car arguments))))
      ((member eql) (member object arguments))
      (satisfies (funcall (car arguments) object))
      ((integer rational real float double-float single-float)
       (and (is name) (%in-range-p object (first arguments) (second arguments))))
      (cons (and (consp object)
                 (part-is (car object) arguments)
                 (part-is (cdr object) (cdr arguments))))
      (complex (and (complexp object)
                    (part-is (realpart object) arguments)
                    (part-is (imagpart object) arguments)))
      (function (when arguments
                  (error "A function cannot be tested for the types of its arguments."))
                (functionp object))
      (t (let ((type (cons name arguments)))
           (cond ((%type-expander name) (is (%expand-type type)))
                 ((%array-shape type)
                  (and (arrayp object)
                       (%shape-fits-p (list (%simple-array-p object) (array-element-type object)
                                            (array-dimensions object))
                                      (%array-shape type))))
                 (t (error "Unknown type specifier: ~s" type))))))))

(defun %check-type (object type &rest operator)
  (if (typep object type) object (%type-error object (%usual-name type) (car operator))))

(define-compiler-macro %check-type (object type)
  `(%check-type ,object ,type ',(%enclosing-operator %scope)))

(defun %usual-name (type)
  "Return SBCL's name for TYPE if that is a range of integers from zero, and otherwise TYPE."
  (destructuring-bind (&optional low high) (%integer-range type)
    (cond ((not (eq low 0)) type)
          ((not high) 'unsigned-byte)
          ((eq high 1) 'bit)
          ((and (> high 0) (not (logtest high (+ high 1)))) `(unsigned-byte ,(integer-length high)))
          (t `(mod ,(+ high 1))))))

(defun type-of (object)
  "Return a type that OBJECT is of, as specific as SBCL's."
  (let ((class (car (%precedence object))))
    (case class
      (fixnum (cond ((< object 0) 'fixnum)
                    ((< object 2) 'bit)
                    (t `(integer 0 ,most-positive-fixnum))))
      (bignum (if (< object 0) 'bignum `(integer ,(+ most-positive-fixnum 1))))
      (symbol (cond ((eq object t) 'boolean) ((keywordp object) 'keyword) (t 'symbol)))
      (character (find-if (lambda (type) (typep object type)) '(standard-char base-char character)))
      (function 'compiled-function)
      (complex (let ((parts (list (realpart object) (imagpart object))))
                 `(complex ,(cond ((floatp (car parts)) 'double-float)
                                  ((every #'integerp parts) `(integer ,@(sort parts #'<)))
                                  (t 'rational)))))
      ((string bit-vector vector array) (%array-type object))
      (t class))))

(defun %array-type (array)
  (let ((element (array-element-type array)) (dimensions (array-dimensions array)))
    (cond ((simple-vector-p array) `(simple-vector ,@dimensions))
          ((simple-bit-vector-p array) `(simple-bit-vector ,@dimensions))
          ((%simple-array-p array) `(simple-array ,element ,dimensions))
          ((vectorp array) `(vector ,element ,@dimensions))
          (t `(array ,element ,dimensions)))))

(defun %integer-range (type)
  "Return (low high) if TYPE is a range of integers. NIL stands for no bound."
  (cond ((eq type 'fixnum) (list most-negative-fixnum most-positive-fixnum))
        ((eq (%first-atom type) 'integer)
         (flet ((bound (spec inward)
                  (if (consp spec) (+ (car spec) inward) (and (numberp spec) spec))))
           (list (bound (second (%listify type)) 1) (bound (third (%listify type)) -1))))))

(defun upgraded-complex-part-type (type &optional scope)
  "Return TYPE: the parts of a complex number are kept as they are."
  type)

(defun coerce (object type)
  "Return OBJECT converted to TYPE."
  (let ((name (%first-atom type)))
    (cond ((%memq name '(float double-float single-float short-float long-float))
           (if (consp type) (%check-type (float object) type) (float object)))
          ((eq type 'list) (%listed object))
          ((and (listp object) (%memq type '(string vector simple-vector))) (%as-type type object))
          ((typep object type) object)
          ((%type-expander type) (coerce object (%expand-type type)))
          ((%class-p type) (coerce object (class-name type)))
          ((eq name 'character) (character object))
          ((eq name 'function) (eval `#',object))
          ((and (eq name 'complex) (numberp object))
           (let ((part (if (consp type) (second type) 'real)))
             (complex (coerce (realpart object) part) (coerce (imagpart object) part))))
          ((or (listp object) (vectorp object)) (%check-type (%as-type type object) type))
          (t (%misfit object type "~s can't be converted to type ~s." object type)))))
