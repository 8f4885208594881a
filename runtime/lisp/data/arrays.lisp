;;;; Arrays. A simple vector is an object of kind NIL, a string of kind T, and a bit vector of kind
;;;; BIT. Any other array is a header around one of those, or is displaced to another array.

(%defrecord %array
  %array-storage                        ; a simple vector, or if displaced, (array . offset)
  %array-dimensions
  %array-fill-pointer
  %array-adjustable)

(defconstant array-rank-limit 129 "The bound on the rank of an array.")
(defconstant array-dimension-limit 33554432 "The bound on each dimension of an array.")
(defconstant array-total-size-limit 33554432 "The bound on the number of elements in an array.")

(defmacro %header-p (object) `(eq (%kind ,object) '%array))

(defmacro %simple-p (variable)
  `(or (eq (%kind ,variable) nil) (eq (%kind ,variable) t) (eq (%kind ,variable) 'bit)))

(defun arrayp (object)
  "Is OBJECT an array?"
  (or (%simple-p object) (%header-p object)))

(defun vectorp (object)
  "Is OBJECT an array of one dimension?"
  (if (%header-p object) (eq (length (%array-dimensions object)) 1) (%simple-p object)))

(defun %vector-of-p (kind object)
  (or (eq (%kind object) kind)
      (and (%header-p object) (eq (%array-kind object) kind) (vectorp object))))

(defun bit-vector-p (object) "Is OBJECT a vector of bits?" (%vector-of-p 'bit object))

(defun %storage (array)
  "Return what %REF and %SET reach the elements of ARRAY through."
  (cond ((%header-p array) (%array-storage array))
        ((%simple-p array) array)
        (t (%type-error array 'array))))

(defun %data (array)
  "Return a simple vector with the elements of ARRAY. If that is displaced, this is a copy."
  (let ((storage (%storage array)))
    (if (consp storage)
        (%slice (%data (car storage)) (cdr storage) (+ (cdr storage) (array-total-size array)))
        storage)))

(defun %array-kind (array)
  (let ((storage (%storage array)))
    (if (consp storage) (%array-kind (car storage)) (%kind storage))))

(defun %vector-length (vector)
  (length (if (%simple-p vector) vector (%check vector vectorp vector))))

(defun %simple (vector)
  "Return VECTOR if it is simple, or else a simple copy of its active elements."
  (if (%header-p vector) (%slice (%data vector) 0 (%vector-length vector)) vector))

(defun %element-kind (type)
  (cond ((%memq type '(t * fixnum float single-float double-float)) nil)
        ((%memq type '(character base-char)) t)
        ((eq type 'bit) 'bit)
        ((typep 2 type) nil)            ; SUBTYPEP is slow to load
        ((subtypep type 'character) t)
        ((subtypep type 'bit) 'bit)))

(defun %default-element (kind)
  (if (eq kind t) (code-char 0) 0))

(defun %check-element (kind item)
  (cond ((eq kind t) (%check item characterp character))
        ((and kind (not (eq item 0)) (not (eq item 1))) (%type-error item 'bit))
        (t item)))

(defun %add-contents (data contents dimensions)
  (cond ((not dimensions) (%push (%check-element (%kind data) contents) data))
        ((eq (length contents) (car dimensions))
         (if (cdr dimensions)
             (dolist (part (%listed contents) data)
               (%add-contents data part (cdr dimensions)))
             (%gather data contents)))
        (t (error "There are ~d elements in the :INITIAL-CONTENTS ~s, but the dimension is ~d."
                  (length contents) contents (car dimensions)))))

(defun make-array (dimensions &key (element-type t) (initial-element nil element-p)
                                (initial-contents nil contents-p) adjustable fill-pointer
                                displaced-to (displaced-index-offset 0))
  "Return a new array with the given DIMENSIONS."
  (when (or (and element-p contents-p) (and displaced-to (or element-p contents-p)))
    (error "Only one of :INITIAL-ELEMENT, :INITIAL-CONTENTS and :DISPLACED-TO can be given."))
  (let* ((size (if (and (%fixnump dimensions) (>= dimensions 0))
                   dimensions
                   (%fold '* '%check-natural 1 (%listify dimensions))))
         (kind (if (eq element-type t) nil (%element-kind element-type)))
         (data (cond (displaced-to (%displacement displaced-to displaced-index-offset size kind))
                     (contents-p (%add-contents (%object kind) initial-contents
                                                (%listify dimensions)))
                     (element-p (%resize (%object kind) size (%check-element kind initial-element)))
                     ((eq element-type t) (%resize (%object nil) size 0))
                     (t (%resize (%object kind) size
                                 (or (%zero-of element-type) (%default-element kind))))))
         (dimensions (if (listp dimensions) (append dimensions nil) (list dimensions)))
         (vector-p (eq (length dimensions) 1)))
    (cond ((and vector-p (not (or adjustable fill-pointer displaced-to))) data)
          ((and fill-pointer (not vector-p)) (error "Only a vector can have a fill pointer."))
          (t (let ((array (%make '%array data dimensions (and fill-pointer size) adjustable)))
               (unless (%memq fill-pointer (list nil t size))
                 (setf (fill-pointer array) fill-pointer))
               array)))))

(defun %displacement (array offset size kind)
  (cond ((> (+ (%check-natural offset) size) (array-total-size array))
         (error "The :DISPLACED-TO array is too small."))
        ((eq kind (%array-kind array)) (cons array offset))
        (t (error "The :DISPLACED-TO array has another element type, ~s."
                  (array-element-type array)))))

(defun array-displacement (array)
  "Return the array that ARRAY is displaced to, or NIL, and the offset."
  (let ((storage (%storage array)))
    (if (consp storage) (values (car storage) (cdr storage)) (values nil 0))))

(defun vector (&rest objects)
  "Return a simple vector of OBJECTS."
  (%list-to-object nil objects))

(defun array-dimensions (array)
  "Return a list of the dimensions of ARRAY."
  (if (%header-p array) (copy-list (%array-dimensions array)) (list (%size (%storage array)))))

(defun array-dimension (array axis)
  "Return dimension number AXIS of ARRAY."
  (or (nth axis (if (%header-p array) (%array-dimensions array) (array-dimensions array)))
      (error "Axis ~d is too big for an array of rank ~d." axis (array-rank array))))

(defun array-rank (array)
  "Return how many dimensions ARRAY has."
  (length (array-dimensions array)))

(defun array-total-size (array)
  "Return how many elements ARRAY has."
  (%apply '* (array-dimensions array)))

(defun array-element-type (array)
  "Return CHARACTER, BIT or T: the only types that arrays are specialised to."
  (case (%array-kind array) ((t) 'character) (bit 'bit) (otherwise t)))

(defun upgraded-array-element-type (type &optional scope)
  "Return the element type that an array made for TYPE has."
  (array-element-type (%object (%element-kind type))))

(defun adjustable-array-p (array)
  "Does ADJUST-ARRAY change ARRAY itself?"
  (and (%storage array) (%header-p array)
       (or (%array-fill-pointer array) (%array-adjustable array) (consp (%array-storage array)))
       t))

(defun array-in-bounds-p (array &rest subscripts)
  "Are SUBSCRIPTS within the dimensions of ARRAY?"
  (%check-rank array subscripts)
  (every (lambda (i size) (< -1 (%check i integerp integer) size))
         subscripts (array-dimensions array)))

(defun %check-rank (array subscripts)
  (unless (eq (length subscripts) (array-rank array))
    (error "Wrong number of subscripts, ~d, for array of rank ~d."
           (length subscripts) (array-rank array))))

(defun array-row-major-index (array &rest subscripts)
  "Return the place of an element when those of ARRAY are laid out in a row."
  (%row-major array subscripts))

(defun %row-major (array subscripts)
  (let ((index 0) (sizes (array-dimensions array)))
    (unless (eq (length subscripts) (length sizes))
      (%check-rank array subscripts))
    (dolist (size sizes index)
      (setq index (+ (* index size) (%active-index array (pop subscripts) size))))))

(defun %index-error (array index &optional (size (length array)))
  (%misfit index `(integer 0 (,size))
           "Invalid index ~s for ~s, should be a non-negative integer below ~d."
           index (type-of array) size))

(defun aref (array &rest subscripts)
  "Return the element of ARRAY at SUBSCRIPTS."
  (%ref (%storage array) (%row-major array subscripts)))

(defsetf aref %set-aref)

(defun %set-aref (array &rest more)
  (%store array (%row-major array (butlast more)) (car (last more))))

(defun %store (array index new)
  (let ((data (if (%header-p array) (%array-storage array) array)))
    (%set data index (if (%namep (%kind data)) (%check-element (%kind data) new) new))))

(defun row-major-aref (array index)
  "Return element number INDEX when those of ARRAY are laid out in a row."
  (%ref (%storage array) (%active-index array index (array-total-size array))))

(defsetf row-major-aref (array index) (new)
  `(%store ,array (%active-index ,array ,index (array-total-size ,array)) ,new))

(defun svref (vector index)
  "Return element number INDEX of a simple VECTOR."
  (aref (%check vector simple-vector-p simple-vector) index))

(defsetf svref %set-aref)

(defun adjust-array (array dimensions &rest options
                     &key element-type initial-element (initial-contents nil contents-p)
                       fill-pointer displaced-to displaced-index-offset)
  "Return ARRAY, or a copy if it is not adjustable, with new DIMENSIONS."
  (when fill-pointer
    (fill-pointer array))
  (let ((new (apply #'make-array dimensions
                    :element-type (array-element-type array)
                    :adjustable (adjustable-array-p array)
                    :fill-pointer (or fill-pointer
                                      (and (%header-p array) (%array-fill-pointer array)))
                    options)))
    (labels ((copy (from to old-sizes new-sizes)
               (if old-sizes
                   (dotimes (i (min (car old-sizes) (car new-sizes)))
                     (copy (+ (* from (car old-sizes)) i) (+ (* to (car new-sizes)) i)
                           (cdr old-sizes) (cdr new-sizes)))
                   (%set (%storage new) to (%ref (%storage array) from)))))
      (%check-rank array (array-dimensions new))
      (unless (or contents-p displaced-to)
        (copy 0 0 (array-dimensions array) (array-dimensions new))))
    (if (adjustable-array-p array) (%add (%resize array 0 nil) new) new)))

;;; Fill pointers

(defun array-has-fill-pointer-p (array)
  "Has ARRAY a fill pointer?"
  (and (%storage array) (%header-p array) (%array-fill-pointer array) t))

(defun fill-pointer (vector)
  "Return how many elements of VECTOR are active."
  (or (and (%header-p vector) (%array-fill-pointer vector))
      (%type-error vector '(and vector (satisfies array-has-fill-pointer-p)))))

(defsetf fill-pointer %set-fill-pointer)

(defun %set-fill-pointer (vector new)
  (fill-pointer vector)
  (setf (%array-fill-pointer vector) (%check-range new 0 (car (%array-dimensions vector)))))

(defun vector-push (item vector)
  "Add ITEM at the fill pointer of VECTOR and return its index, or NIL if there is no room."
  (and (< (fill-pointer vector) (car (%array-dimensions vector)))
       (vector-push-extend item vector)))

(defun vector-push-extend (item vector &optional extension)
  "Like VECTOR-PUSH, but VECTOR grows if it must."
  (let ((index (fill-pointer vector)))
    (when (eq index (car (%array-dimensions vector)))
      (let ((data (%data vector)) (size (+ index (max 1 (or extension index)))))
        (setf (%array-storage vector) (%resize data size (%default-element (%kind data)))
              (%array-dimensions vector) (list size))))
    (setf (aref vector index) item (%array-fill-pointer vector) (+ index 1))
    index))

(defun vector-pop (vector)
  "Take the last active element off VECTOR, and return it."
  (when (eq (fill-pointer vector) 0)
    (error "There is nothing left to pop."))
  (%ref (%array-storage vector) (decf (%array-fill-pointer vector))))

;;; Bit arrays

(defun bit (array &rest subscripts)
  "Return the bit of ARRAY at SUBSCRIPTS."
  (apply #'aref (if (eq (%array-kind array) 'bit) array (%type-error array '(array bit)))
         subscripts))

(defun sbit (array &rest subscripts)
  "Return the bit of a simple ARRAY at SUBSCRIPTS."
  (apply #'bit array subscripts))

(defsetf bit %set-aref)
(defsetf sbit %set-aref)

(defun %bitwise (table a b into)
  "Bit number 2a + b of TABLE is the result for the bits a and b."
  (dolist (other (list a b (if (symbolp into) a into)))
    (unless (and (eq (%array-kind other) 'bit)
                 (equal (array-dimensions a) (array-dimensions other)))
      (error "~s and ~s are not bit arrays of the same dimensions." a other)))
  (let ((bits (%combine-bits table (%data a) (%data b))))
    (cond (into (%replace (if (eq into t) a into) 0 (%size bits) bits))
          ((vectorp a) bits)
          (t (%make '%array bits (array-dimensions a) nil nil)))))

(%deffamily ({logic} {table})
    ((and 8) (ior 14) (xor 6) (eqv 9) (nand 7) (nor 1) (andc1 2) (andc2 4) (orc1 11) (orc2 13))
  (defun bit-{logic} (a b &optional into)
    "LOG{LOGIC} two bit arrays."
    (%bitwise {table} a b into)))

(defun bit-not (a &optional into) "Flip each bit of a bit array." (%bitwise 1 a a into))
