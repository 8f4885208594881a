;;;; Arrays. A simple vector is an object of kind NIL, a string of kind T, and a bit vector of kind
;;;; BIT. Any other array is a header (data dimensions fill-pointer adjustable) around one of those.

(defconstant array-rank-limit 129 "The bound on the rank of an array.")
(defconstant array-dimension-limit 33554432 "The bound on each dimension of an array.")
(defconstant array-total-size-limit 33554432 "The bound on the number of elements in an array.")

(defmacro %header-p (object) `(eq (%kind ,object) '%array))

(defun %simple-p (object)
  (let ((kind (%kind object)))
    (or (eq kind nil) (eq kind t) (eq kind 'bit))))

(defun arrayp (object)
  "Is OBJECT an array?"
  (or (%simple-p object) (%header-p object)))

(defun vectorp (object)
  "Is OBJECT an array of one dimension?"
  (if (%header-p object) (eq (length (%ref object 1)) 1) (%simple-p object)))

(defun %vector-of-p (kind object)
  (or (eq (%kind object) kind)
      (and (%header-p object) (eq (%kind (%ref object 0)) kind) (vectorp object))))

(defun simple-vector-p (object) "Is OBJECT a simple general vector?" (eq (%kind object) nil))
(defun bit-vector-p (object) "Is OBJECT a vector of bits?" (%vector-of-p 'bit object))
(defun simple-bit-vector-p (object) "Is OBJECT a simple vector of bits?" (eq (%kind object) 'bit))

(defun %data (array)
  "Return the object that holds the elements of ARRAY."
  (cond ((%header-p array) (%ref array 0))
        ((%simple-p array) array)
        (t (%type-error array 'array))))

(defun %vector-length (vector)
  (cond ((%simple-p vector) (%size vector))
        ((vectorp vector) (or (%ref vector 2) (car (%ref vector 1))))
        (t (%type-error vector 'vector))))

(defun %simple (vector)
  "Return VECTOR if it is simple, or else a simple copy of its active elements."
  (if (%header-p vector) (%slice (%ref vector 0) 0 (%vector-length vector)) vector))

(defun %element-kind (type)
  (cond ((%memq type '(character base-char standard-char)) t)
        ((or (eq type 'bit) (equal type '(unsigned-byte 1)) (equal type '(integer 0 1))) 'bit)))

(defun %default-element (kind)
  (if (eq kind t) (code-char 0) 0))

(defun %check-element (kind item)
  (cond ((eq kind t) (%check item characterp character))
        ((and kind (not (eq item 0)) (not (eq item 1))) (%type-error item 'bit))
        (t item)))

(defun %add-contents (data contents dimensions)
  (cond ((not dimensions) (%push (%check-element (%kind data) contents) data))
        ((eq (length contents) (car dimensions))
         (dolist (part (%listed contents) data)
           (%add-contents data part (cdr dimensions))))
        (t (error "There are ~d elements in the :INITIAL-CONTENTS ~s, but the dimension is ~d."
                  (length contents) contents (car dimensions)))))

(defun make-array (dimensions &key (element-type t) (initial-element nil element-p)
                                (initial-contents nil contents-p) adjustable fill-pointer
                                displaced-to (displaced-index-offset 0))
  "Return a new array with the given DIMENSIONS."
  (let* ((dimensions (%map '%check-natural (%listify dimensions)))
         (size (%apply '* dimensions))
         (kind (%element-kind element-type))
         (data (cond (displaced-to (%displaced-data displaced-to displaced-index-offset size))
                     (contents-p (%add-contents (%object kind) initial-contents dimensions))
                     (element-p (%resize (%object kind) size (%check-element kind initial-element)))
                     (t (%resize (%object kind) size
                                 (or (%zero-of element-type) (%default-element kind)))))))
    (if (and dimensions (not (or (cdr dimensions) adjustable fill-pointer displaced-to)))
        data
        (let ((array (%make '%array data dimensions (and fill-pointer size) adjustable)))
          (when (integerp fill-pointer)
            (setf (fill-pointer array) fill-pointer))
          array))))

(defun %displaced-data (array offset size)
  (cond ((not (eq offset 0)) (%unsupported "A :DISPLACED-INDEX-OFFSET other than zero"))
        ((> size (array-total-size array)) (error "The :DISPLACED-TO array is too small."))
        (t (%data array))))

(defun vector (&rest objects)
  "Return a simple vector of OBJECTS."
  (%list-to-object nil objects))

(defun array-dimensions (array)
  "Return a list of the dimensions of ARRAY."
  (if (%header-p array) (copy-list (%ref array 1)) (list (%size (%data array)))))

(defun array-dimension (array axis)
  "Return dimension number AXIS of ARRAY."
  (or (nth axis (if (%header-p array) (%ref array 1) (array-dimensions array)))
      (error "Axis ~d is too big for an array of rank ~d." axis (array-rank array))))

(defun array-rank (array)
  "Return how many dimensions ARRAY has."
  (length (array-dimensions array)))

(defun array-total-size (array)
  "Return how many elements ARRAY has."
  (%apply '* (array-dimensions array)))

(defun array-element-type (array)
  "Return CHARACTER, BIT or T: the only types that arrays are specialised to."
  (case (%kind (%data array)) ((t) 'character) (bit 'bit) (otherwise t)))

(defun upgraded-array-element-type (type &optional scope)
  "Return the element type that an array made for TYPE has."
  (array-element-type (%object (%element-kind type))))

(defun adjustable-array-p (array)
  "Does ADJUST-ARRAY change ARRAY itself?"
  (and (%data array) (%header-p array) (or (%ref array 2) (%ref array 3)) t))

(defun array-in-bounds-p (array &rest subscripts)
  "Are SUBSCRIPTS within the dimensions of ARRAY?"
  (%check-rank array subscripts)
  (every (lambda (i size) (< -1 i size)) subscripts (array-dimensions array)))

(defun %check-rank (array subscripts)
  (unless (eq (length subscripts) (array-rank array))
    (error "Wrong number of subscripts, ~d, for array of rank ~d."
           (length subscripts) (array-rank array))))

(defun array-row-major-index (array &rest subscripts)
  "Return the place of an element when those of ARRAY are laid out in a row."
  (%row-major array subscripts))

(defun %row-major (array subscripts)
  (%check-rank array subscripts)
  (let ((index 0))
    (dolist (size (array-dimensions array) index)
      (let ((i (pop subscripts)))
        (unless (and (%fixnump i) (< -1 i size))
          (%index-error array i size))
        (setq index (+ (* index size) i))))))

(defun %index-error (array index &optional (size (length array)))
  (error 'simple-type-error
         :datum index :expected-type `(integer 0 (,size))
         :format-control "Invalid index ~s for ~s, should be a non-negative integer below ~d."
         :format-arguments (list index (type-of array) size)))

(defun %index-1 (array i)
  (if (and (%header-p array) (%fixnump i) (%ref array 1) (not (cdr (%ref array 1)))
           (< -1 i (car (%ref array 1))))
      i
      (if (eq (%kind array) 'bit) i (%row-major array (list i)))))

(defun %index-2 (array i j)
  (let* ((sizes (and (%header-p array) (%ref array 1))) (columns (car (cdr sizes))))
    (if (and (if (cdr (cdr sizes)) nil columns) (< i (car sizes)) (>= j 0) (< j columns) (>= i 0))
        (+ (* i columns) j)
        (%row-major array (list i j)))))

(%defprimitive aref (array i) (%ref (%data array) (%index-1 array i)))

(defun aref (array &rest subscripts)
  "Return the element of ARRAY at SUBSCRIPTS."
  (%ref (%data array) (%row-major array subscripts)))

(define-compiler-macro aref (array i j)
  `(%let (%array %i %j) (,array ,i ,j)
     (%let (%i) ((%index-2 %array %i %j)) (%ref (%ref %array 0) %i))))

;; With two subscripts, INCF and its kin work out the index only once.
(define-setf-expander aref (array &rest subscripts)
  (let ((whole (%temp)) (index (%temp)) (new (%temp)))
    (if (and (cdr subscripts) (not (cdr (cdr subscripts))))
        (values (list whole index) `(,array (%index-2 ,whole ,@subscripts)) (list new)
                `(if (%kind (%ref ,whole 0))
                     (%store ,whole ,index ,new)
                     (%set (%ref ,whole 0) ,index ,new))
                `(%ref (%ref ,whole 0) ,index))
        (%call-expansion `(aref ,array ,@subscripts) (list new)
                         (lambda (arguments) `(%set-aref ,@arguments ,new))))))

(defun %set-aref (array &rest more)
  (%store array (%row-major array (butlast more)) (car (last more))))

(define-compiler-macro %set-aref (array i &rest more)
  (case (length more)
    (1 `(%let (%array %i %new) (,array ,i ,@more)
          (if (%kind %array) (%store %array (%index-1 %array %i) %new) (%set %array %i %new))))
    (2 `(%let (%array %i %j %new) (,array ,i ,@more) (%store %array (%index-2 %array %i %j) %new)))
    (t %form)))

(defun %store (array index new)
  (let ((data (if (%header-p array) (%ref array 0) array)))
    (%set data index (if (%kind data) (%check-element (%kind data) new) new))))

(defun row-major-aref (array index)
  "Return element number INDEX when those of ARRAY are laid out in a row."
  (%ref (%data array) index))

(defsetf row-major-aref (array index) (new) `(%store (%data ,array) ,index ,new))

(defun svref (vector index)
  "Return element number INDEX of a simple VECTOR."
  (aref vector index))

(define-compiler-macro svref (vector index) `(aref ,vector ,index))
(defsetf svref %set-aref)

(defun adjust-array (array dimensions &rest options
                     &key element-type initial-element initial-contents fill-pointer displaced-to)
  "Return ARRAY, or a copy if it is not adjustable, with new DIMENSIONS."
  (let ((new (apply #'make-array dimensions
                    :element-type (array-element-type array)
                    :adjustable (adjustable-array-p array)
                    :fill-pointer (or fill-pointer (and (%header-p array) (%ref array 2)))
                    options)))
    (labels ((copy (from to old-sizes new-sizes)
               (if old-sizes
                   (dotimes (i (min (car old-sizes) (car new-sizes)))
                     (copy (+ (* from (car old-sizes)) i) (+ (* to (car new-sizes)) i)
                           (cdr old-sizes) (cdr new-sizes)))
                   (%set (%data new) to (%ref (%data array) from)))))
      (%check-rank array (array-dimensions new))
      (unless (or initial-contents displaced-to)
        (copy 0 0 (array-dimensions array) (array-dimensions new))))
    (if (adjustable-array-p array) (%add (%resize array 0 nil) new) new)))

;;; Fill pointers

(defun array-has-fill-pointer-p (array)
  "Has ARRAY a fill pointer?"
  (and (%data array) (%header-p array) (%ref array 2) t))

(defun fill-pointer (vector)
  "Return how many elements of VECTOR are active."
  (or (and (%header-p vector) (%ref vector 2))
      (%type-error vector '(and vector (satisfies array-has-fill-pointer-p)))))

(defsetf fill-pointer %set-fill-pointer)

(defun %set-fill-pointer (vector new)
  (fill-pointer vector)
  (%set vector 2 (%check-type new `(integer 0 ,(car (%ref vector 1))))))

(defun vector-push (item vector)
  "Add ITEM at the fill pointer of VECTOR and return its index, or NIL if there is no room."
  (and (< (fill-pointer vector) (car (%ref vector 1))) (vector-push-extend item vector)))

(defun vector-push-extend (item vector &optional extension)
  "Like VECTOR-PUSH, but VECTOR grows if it must."
  (let ((index (fill-pointer vector)) (data (%ref vector 0)))
    (when (eq index (car (%ref vector 1)))
      (%resize data (+ index (max 1 (or extension index))) (%default-element (%kind data)))
      (%set vector 1 (list (%size data))))
    (%store data index item)
    (%set vector 2 (+ index 1))
    index))

(defun vector-pop (vector)
  "Take the last active element off VECTOR, and return it."
  (when (eq (fill-pointer vector) 0)
    (error "There is nothing left to pop."))
  (%ref (%ref vector 0) (%set vector 2 (- (%ref vector 2) 1))))

;;; Bit arrays

(defun bit (array &rest subscripts)
  "Return the bit of ARRAY at SUBSCRIPTS."
  (apply #'aref array subscripts))

(defun sbit (array &rest subscripts)
  "Return the bit of a simple ARRAY at SUBSCRIPTS."
  (apply #'aref array subscripts))

(define-compiler-macro bit (array i)
  `(%let (%array %i) (,array ,i) (if (eq (%kind %array) 'bit) (%ref %array %i) (aref %array %i))))

(define-compiler-macro sbit (array i) `(bit ,array ,i))
(defsetf bit %set-aref)
(defsetf sbit %set-aref)

(defun %bitwise (operation a b into)
  (unless (equal (array-dimensions a) (array-dimensions b))
    (error "~s and ~s do not have the same dimensions." a b))
  (let ((result (if (eq into t) a (or into (make-array (array-dimensions a) :element-type 'bit)))))
    (map-into (%data result) (lambda (x y) (logand (funcall operation x y) 1)) (%data a) (%data b))
    result))

(defun bit-and (a b &optional into) "LOGAND two bit arrays." (%bitwise #'logand a b into))
(defun bit-ior (a b &optional into) "LOGIOR two bit arrays." (%bitwise #'logior a b into))
(defun bit-xor (a b &optional into) "LOGXOR two bit arrays." (%bitwise #'logxor a b into))
(defun bit-eqv (a b &optional into) "LOGEQV two bit arrays." (%bitwise #'logeqv a b into))
(defun bit-nand (a b &optional into) "LOGNAND two bit arrays." (%bitwise #'lognand a b into))
(defun bit-nor (a b &optional into) "LOGNOR two bit arrays." (%bitwise #'lognor a b into))
(defun bit-andc1 (a b &optional into) "LOGANDC1 two bit arrays." (%bitwise #'logandc1 a b into))
(defun bit-andc2 (a b &optional into) "LOGANDC2 two bit arrays." (%bitwise #'logandc2 a b into))
(defun bit-orc1 (a b &optional into) "LOGORC1 two bit arrays." (%bitwise #'logorc1 a b into))
(defun bit-orc2 (a b &optional into) "LOGORC2 two bit arrays." (%bitwise #'logorc2 a b into))
(defun bit-not (a &optional into) "Flip each bit of a bit array." (%bitwise #'lognor a a into))
