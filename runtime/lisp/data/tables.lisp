;;;; Hash tables. After its fields a table holds each key and then its value, in order of insertion.
;;;; As in SBCL, a new key takes the place of the last one removed. tables.rs finds and adds them.

(%defrecord hash-table
  %table-test                           ; an index into %TESTS
  %table-buckets                        ; lists of the values' indexes, or NIL in a small table
  %table-free                           ; the indexes of values that were removed
  %table-start                          ; no entry has a lower index
  %table-count)

(defconstant %tests '(eq eql equal equalp))
(defconstant %first-value 6)

;; The index of the value for KEY, or NIL.
(%defprimitive %find-entry (key table) (%type-error table 'hash-table 'gethash))
(%defprimitive %gethash (key table default both-p) (%find-entry key table))
(%defprimitive %puthash (key table new) (%find-entry key table) (%too-large (%size table)))

;; The index of the entry after INDEX, or of the first if that is NIL. At the end, NIL.
(%defprimitive %next-entry (table index) (%type-error table 'hash-table nil))

(defun make-hash-table (&key (test 'eql) size rehash-size rehash-threshold synchronized)
  "Return an empty hash table whose keys are compared with EQ, EQL, EQUAL or EQUALP."
  (when size
    (%check-natural size))
  (%new-table test))

(defun %new-table (test)
  (%make 'hash-table
         (or (%position test nil nil %tests)
             (%position test nil (lambda (name) (%symbol-function name)) %tests)
             (error "Unknown :TEST for MAKE-HASH-TABLE: ~s" test))
         nil nil %first-value 0))

(defun hash-table-test (table)
  "Return the name of the test of TABLE."
  (nth (%table-test (%check table hash-table-p hash-table)) %tests))

(defun hash-table-count (table)
  "Return how many entries TABLE has."
  (%table-count (%check table hash-table-p hash-table)))

(defun hash-table-size (table)
  "Return how many entries TABLE can have before it grows."
  (if (%table-buckets (%check table hash-table-p hash-table)) (%size (%table-buckets table)) 7))

(defun hash-table-rehash-size (table)
  "Return the factor by which TABLE grows."
  (and (hash-table-count table) 3.0))

(defun hash-table-rehash-threshold (table)
  "Return how full TABLE is when it grows."
  (and (hash-table-count table) 1.0))

(defun %key-parts (key test)
  "Return what the machine is to hash in place of KEY, an object or a float, for EQUAL or EQUALP."
  (cond ((floatp key) (rational key))
        ((rationalp key) (cons (numerator key) (denominator key)))
        ((numberp key)
         (if (= (imagpart key) 0) (realpart key) (cons (realpart key) (imagpart key))))
        ((pathnamep key) (namestring key))
        ((stringp key) (%simple key))
        ((eq (nth test %tests) 'equal) (if (bit-vector-p key) (%listed key) (%id key)))
        ((arrayp key) (if (vectorp key) (%simple key) (%data key)))
        ((hash-table-p key) (hash-table-count key))
        (t (%id key))))

(defun sxhash (object)
  "Return a number that is the same for objects that are EQUAL."
  (%key-hash (if (symbolp object) (symbol-name object) object) 2))

(defun gethash (key table &optional default)
  "Return the value of KEY in TABLE or else DEFAULT, and whether it was there."
  (%gethash key table default t))

(define-compiler-macro gethash (key table &rest default)
  (if (cdr default) %form `(%gethash ,key ,table ,(car default) ,(not %one))))

;; When the place is read first, as by INCF, the key need not be looked up again if it is still
;; where it was found.
(define-setf-expander gethash (key table &optional default)
  (let ((k (%temp)) (in (%temp)) (else (%temp)) (index (%temp)) (count (%temp)) (new (%temp)))
    (values (list k in else index count) (list key table default nil nil) (list new)
            `(if (if ,index (eq ,count (%table-count ,in)) nil)
                 (%set ,in ,index ,new)
                 (%puthash ,k ,in ,new))
            `(if (setq ,index (%find-entry ,k ,in))
                 (progn (setq ,count (%table-count ,in)) (%ref ,in ,index))
                 ,else))))

(defmacro %entry-key (table index) `(%ref ,table (- ,index 1)))
(defmacro %entry-value (table index) `(%ref ,table ,index))

(defmacro %do-entries ((index table) &body body)
  `(let ((,index nil))
     (%while (setq ,index (%next-entry ,table ,index))
       ,@body)))

(defun remhash (key table)
  "Take KEY out of TABLE, and return true if it was there."
  (remhash key (%check table hash-table-p hash-table)))

(defun clrhash (table)
  "Empty TABLE, and return it."
  (let ((empty (%new-table (hash-table-test table))))
    (%add (%resize table 0 nil) empty)))

(defun maphash (function table)
  "Call FUNCTION on each key and value of TABLE."
  (%do-entries (index table)
    (funcall function (%entry-key table index) (%entry-value table index))))

(defun %entries (table)
  "Return the keys and values of TABLE as a new association list."
  (%collecting (%do-entries (index table)
                 (%collect (cons (%entry-key table index) (%entry-value table index))))))

(defun %fill-table (table alist)
  (dolist (entry alist table)
    (%puthash (car entry) table (cdr entry))))

(defmacro with-hash-table-iterator ((name table) &body body)
  "Run BODY, in which each (NAME) returns true, a key and its value, and at last NIL."
  (let ((next (%temp)))
    `(let ((,next (%entry-iterator ,table)))
       (macrolet ((,name () '(funcall ,next)))
         ,@body))))

(defun %entry-iterator (table)
  (let ((index (%next-entry table nil)))
    (lambda ()
      (when index
        (multiple-value-prog1 (values t (%entry-key table index) (%entry-value table index))
          (setq index (%next-entry table index)))))))

(defun %same-table-p (a b)
  (and (eq (hash-table-test a) (hash-table-test b))
       (eq (hash-table-count a) (hash-table-count b))
       (every (lambda (entry)
                (let ((index (%find-entry (car entry) b)))
                  (and index (equalp (cdr entry) (%entry-value b index)))))
              (%entries a))))
