;;;; Types. A symbol's type slot holds a class, or the expander that DEFTYPE made.

(defmacro deftype (name parameters &body body)
  "Make NAME a type, which stands for the type that BODY returns."
  (let* ((optional nil)
         (parameters (mapcar (lambda (parameter)
                               (cond ((%lambda-keyword-p parameter)
                                      (setq optional (%memq parameter '(&optional &key)))
                                      parameter)
                                     ((and optional (atom parameter)) `(,parameter '*))
                                     (t parameter)))
                             parameters)))
    `(progn (%check-definable ',name ,(%library-p %scope))
            (%slot ',name 5 ,(%macro-form name parameters body))
            ',name)))

(defun %type-expander (type)
  (let ((meaning (and (%namep (%first-atom type)) (%slot (%first-atom type) 5))))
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

(defun %ascii-p (character)
  (< (%id character) 128))

(defun %type-predicate (type)
  (car (%find-key '(integer integerp float floatp double-float floatp number numberp real realp
                    rational rationalp complex complexp character characterp symbol symbolp
                    keyword keywordp null null cons consp list listp atom atom string stringp
                    vector vectorp array arrayp function functionp hash-table hash-table-p
                    simple-string simple-string-p simple-vector simple-vector-p
                    bit-vector bit-vector-p simple-bit-vector simple-bit-vector-p stream streamp
                    package packagep pathname pathnamep random-state random-state-p)
                  type)))

(defun typep (object type &optional scope)
  "Is OBJECT of TYPE?"
  (cond ((consp type) (and (%compound-typep object (car type) (cdr type)) t))
        ((%class-p type) (typep object (class-name type)))
        ((or (eq type t) (eq type '*)) t)
        ((not type) nil)
        ((%type-predicate type) (funcall (%type-predicate type) object))
        ((%type-expander type) (typep object (%expand-type type)))
        ((%memq type '(simple-array base-string simple-base-string)) (typep object (list type)))
        ((or (find-class type nil) (%memq type '(fixnum bignum)))
         (and (%memq type (%precedence object)) t))
        (t (error "Unknown type specifier: ~s" type))))

(define-compiler-macro typep (object type)
  (let ((predicate (and (consp type) (eq (car type) 'quote) (%type-predicate (cadr type)))))
    (if predicate `(,predicate ,object) %form)))

(defun %in-range-p (number low high)
  (and (cond ((consp low) (> number (car low))) ((numberp low) (>= number low)) (t t))
       (cond ((consp high) (< number (car high))) ((numberp high) (<= number high)) (t t))))

(defun %array-typep (object element-type dimensions)
  (and (arrayp object)
       (or (%memq element-type '(* nil)) (eq (%element-kind element-type) (%kind (%data object))))
       (cond ((integerp dimensions) (eq dimensions (array-rank object)))
             ((consp dimensions)
              (and (eq (length dimensions) (array-rank object))
                   (every (lambda (wanted size) (%memq wanted (list '* nil size)))
                          dimensions (array-dimensions object))))
             (t t))))

(defun %compound-typep (object name arguments)
  (flet ((is (type) (typep object type)))
    (case name
      (and (every #'is arguments))
      (or (some #'is arguments))
      (not (not (is (car arguments))))
      ((member eql) (member object arguments))
      (satisfies (funcall (car arguments) object))
      ((integer rational real float double-float single-float)
       (and (is name) (%in-range-p object (first arguments) (second arguments))))
      (cons (and (consp object)
                 (typep (car object) (or (first arguments) t))
                 (typep (cdr object) (or (second arguments) t))))
      (complex (and (complexp object) (typep (realpart object) (or (first arguments) t))))
      (function (functionp object))
      (array (%array-typep object (first arguments) (second arguments)))
      (simple-array (and (%array-typep object (first arguments) (second arguments))
                         (not (adjustable-array-p object))))
      (vector (%array-typep object (first arguments) (list (second arguments))))
      ((base-string simple-base-string) (is (cons 'string arguments)))
      ((string simple-string simple-vector bit-vector simple-bit-vector)
       (and (is name) (%array-typep object '* (list (first arguments)))))
      (t (if (%type-expander name)
             (is (%expand-type (cons name arguments)))
             (error "Unknown type specifier: ~s" (cons name arguments)))))))

(defun %check-type (object type)
  (if (typep object type) object (%type-error object type)))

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
      (complex (if (floatp (realpart object)) '(complex double-float) 'complex))
      ((string bit-vector vector array) (%array-type object))
      (t class))))

(defun %array-type (array)
  (let ((element (array-element-type array)) (dimensions (array-dimensions array)))
    (cond ((simple-vector-p array) `(simple-vector ,@dimensions))
          ((simple-bit-vector-p array) `(simple-bit-vector ,@dimensions))
          ((not (adjustable-array-p array)) `(simple-array ,element ,dimensions))
          ((vectorp array) `(vector ,element ,@dimensions))
          (t `(array ,element ,dimensions)))))

(defun %integer-range (type)
  "Return (low high) if TYPE is a range of integers. NIL stands for no bound."
  (cond ((eq type 'fixnum) (list most-negative-fixnum most-positive-fixnum))
        ((eq (%first-atom type) 'integer)
         (flet ((bound (spec inward) (if (consp spec) (+ (car spec) inward) (and (numberp spec) spec))))
           (list (bound (second (%listify type)) 1) (bound (third (%listify type)) -1))))))

(defun %supertypes (name)
  (case name
    (keyword '(keyword symbol))
    (simple-string (cons name (%supertypes 'string)))
    (simple-vector (cons name (%supertypes 'vector)))
    (t (and (find-class name nil) (%ref (find-class name) 1)))))

(defun subtypep (a b &optional scope)
  "Is every object of type A also of type B? The second value says whether the answer is sure."
  (flet ((all (quantifier pairs)
           (let ((answers (mapcar (lambda (pair) (multiple-value-list (apply #'subtypep pair))) pairs)))
             (values (funcall quantifier #'first answers)
                     (or (funcall quantifier #'first answers) (every #'second answers))))))
    (cond ((%class-p a) (subtypep (class-name a) b))
          ((%class-p b) (subtypep a (class-name b)))
          ((or (not a) (eq b t) (equal a b)) (values t t))
          ((%type-expander a) (subtypep (%expand-type a) b))
          ((%type-expander b) (subtypep a (%expand-type b)))
          ((%memq (%first-atom a) '(member eql)) (values (every (lambda (x) (typep x b)) (cdr a)) t))
          ((eq (%first-atom a) 'or) (all #'every (mapcar (lambda (part) (list part b)) (cdr a))))
          ((eq (%first-atom b) 'and) (all #'every (mapcar (lambda (part) (list a part)) (cdr b))))
          ((eq (%first-atom b) 'or) (all #'some (mapcar (lambda (part) (list a part)) (cdr b))))
          ((and (eq (%first-atom a) 'and) (some (lambda (part) (subtypep part b)) (cdr a))) (values t t))
          ((and (%integer-range a) (%integer-range b))
           (values (every (lambda (test inner outer) (or (not outer) (and inner (funcall test inner outer))))
                          '(>= <=) (%integer-range a) (%integer-range b))
                   t))
          ((and (%supertypes (%first-atom a)) (atom b) (%supertypes b))
           (values (and (%memq b (%supertypes (%first-atom a))) t) t))
          (t (values nil nil)))))

(defun coerce (object type)
  "Return OBJECT converted to TYPE."
  (let ((name (%first-atom type)))
    (cond ((%memq name '(float double-float single-float short-float long-float)) (float object))
          ((eq type 'list) (%listed object))
          ((and (eq type 'string) (listp object)) (%as-type type object))
          ((typep object type) object)
          ((%type-expander type) (coerce object (%expand-type type)))
          ((eq name 'character) (character object))
          ((eq name 'function) (if (symbolp object) (fdefinition object) (eval object)))
          ((and (eq name 'complex) (numberp object))
           (let ((part (if (consp type) (second type) 'real)))
             (complex (coerce (realpart object) part) (coerce (imagpart object) part))))
          ((or (listp object) (vectorp object)) (%check-type (%as-type type object) type))
          (t (error 'simple-type-error :datum object :expected-type type
                                       :format-control "~s can't be converted to type ~s."
                                       :format-arguments (list object type))))))
