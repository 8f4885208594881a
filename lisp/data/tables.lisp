;;;; Hash tables. A table is an object (test buckets entries free count). Each entry is a cons of
;;;; key and value that is both in a bucket and in the vector of entries, which keeps them in
;;;; order of insertion. As in SBCL, a new key takes the place of the last one removed.

(defun %table-test (test)
  (dolist (name '(eql equal eq equalp))
    (when (or (eq test name) (eq test (%symbol-function name)))
      (return name))))

(defun make-hash-table (&key (test 'eql) size rehash-size rehash-threshold synchronized)
  "Return an empty hash table whose keys are compared with EQ, EQL, EQUAL or EQUALP."
  (%new-table (or (%table-test test) (error "Unknown :TEST for MAKE-HASH-TABLE: ~s" test))))

(defun %new-table (test)
  (%make 'hash-table test (%resize (%object nil) 7 nil) (%object nil) nil 0))

(defun hash-table-p (object)
  "Is OBJECT a hash table?"
  (eq (%kind object) 'hash-table))

(defun %table-part (table index)
  (%ref (%check table hash-table-p hash-table) index))

(defun hash-table-test (table) "Return the name of the test of TABLE." (%table-part table 0))
(defun hash-table-count (table) "Return how many entries TABLE has." (%table-part table 4))
(defun hash-table-size (table) "Return how many buckets TABLE has." (%size (%table-part table 1)))

(defun %mix (hash more)
  (logand (+ (* hash 1000003) (mod more 4294967291)) 4294967295))

(defun %key-hash (key test)
  "Return a fixnum that is the same for keys that are the same under TEST."
  (cond ((eq test 'equalp) (%equalp-hash key))
        ((eq (%kind key) t) (if (eq test 'equal) (%hash key) (%id key)))
        ((and (consp key) (eq test 'equal)) (%list-hash key test))
        ((%missing-p (%kind key)) (%id key))
        ((integerp key) (%hash (%magnitude key)))
        ((numberp key) (%list-hash (list (%ref key 0) (%ref key 1)) test))
        ((not (eq test 'equal)) (%id key))
        ((or (stringp key) (bit-vector-p key)) (%hash (%simple key)))
        ((pathnamep key) (%hash (%ref key 0)))
        (t (%id key))))

(defun %list-hash (list test)
  (let ((hash 1))
    (%while (consp list)
      (setq hash (%mix hash (if (%fixnump (car list)) (car list) (%key-hash (car list) test))))
      (setq list (cdr list)))
    (if list (%mix hash (%key-hash list test)) hash)))

(defun %equalp-hash (key)
  (cond ((%fixnump key) key)
        ((consp key) (%list-hash key 'equalp))
        ((characterp key) (%folded-code key))
        ((realp key) (%key-hash (rational key) 'eql))
        ((numberp key) (%equalp-hash (realpart key)))
        ((arrayp key) (%list-hash (%listed (if (vectorp key) key (%data key))) 'equalp))
        ((%structure-p key) (%list-hash (%listed (%add (vector) key)) 'equalp))
        ((hash-table-p key) (hash-table-count key))
        (t (%key-hash key 'equal))))

(defun sxhash (object)
  "Return a number that is the same for objects that are EQUAL."
  (%mix 0 (%key-hash object 'equal)))

(defmacro %bucket-index (key table)
  `(mod (if (%fixnump ,key) ,key (%key-hash ,key (%ref ,table 0))) (%size (%ref ,table 1))))

(defun %entry (key table)
  (if (eq (%kind table) 'hash-table)
      (let ((bucket (%ref (%ref table 1) (%bucket-index key table))))
        (%while (cond ((eq key (car (car bucket))) nil)
                      (bucket (if (%same-key-p key (car (car bucket)) (%ref table 0)) nil t)))
          (setq bucket (cdr bucket)))
        (car bucket))
      (%type-error table 'hash-table)))

(defmacro %same-key-p (key other test)
  `(cond ((eq ,test 'equalp) (equalp ,key ,other))
         ((%fixnump ,key) nil)
         (t (funcall ,test ,key ,other))))

(defun gethash (key table &optional default)
  "Return the value of KEY in TABLE or else DEFAULT, and whether it was there."
  (let ((entry (%entry key table)))
    (if entry (values (cdr entry) t) (values default nil))))

(define-compiler-macro gethash (key table &rest default)
  (if (and %one (not (cdr default)))
      `(%let (%entry %default) ((%entry ,key ,table) ,(car default))
         (if %entry (cdr %entry) %default))
      %form))

;; When the place is read first, as by INCF, the entry that was found is the one to change.
(define-setf-expander gethash (key table &optional default)
  (let ((k (%temp)) (in (%temp)) (else (%temp)) (entry (%temp)) (new (%temp)))
    (values (list k in else entry) (list key table default nil) (list new)
            `(if ,entry (%set-cdr ,entry ,new) (%puthash ,k ,in ,new))
            `(if (setq ,entry (%entry ,k ,in)) (cdr ,entry) ,else))))

(defun %puthash (key table value)
  (let ((entry (%entry key table)))
    (%set-cdr (or entry (%new-entry key table)) value)))

(defun %new-entry (key table)
  (let ((entry (pop (%ref table 3))) (entries (%ref table 2)))
    (when (> (%set table 4 (+ (%ref table 4) 1)) (%size (%ref table 1)))
      (%set table 1 (%resize (%object nil) (+ (* 3 (%size (%ref table 1))) 2) nil))
      (dotimes (i (%size entries))
        (%file-entry (%ref entries i) table)))
    (if entry (%set-car entry key) (%push (setq entry (cons key nil)) entries))
    (%file-entry entry table)
    entry))

(defun %file-entry (entry table)
  (let* ((key (car entry)) (index (%bucket-index key table)))
    (push entry (%ref (%ref table 1) index))))

(defun remhash (key table)
  "Take KEY out of TABLE, and return true if it was there."
  (let ((entry (%entry key table)))
    (when entry
      (let ((index (%bucket-index key table)) (others nil))
        (dolist (other (%ref (%ref table 1) index))
          (unless (eq other entry)
            (push other others)))
        (%set (%ref table 1) index others))
      (%set-car entry (%missing))
      (%set-cdr entry nil)
      (push entry (%ref table 3))
      (%set table 4 (- (%ref table 4) 1))
      t)))

(defun clrhash (table)
  "Empty TABLE, and return it."
  (let ((empty (make-hash-table :test (hash-table-test table))))
    (%add (%resize table 0 nil) empty)))

(defun maphash (function table)
  "Call FUNCTION on each key and value of TABLE."
  (let ((entries (%table-part table 2)))
    (dotimes (i (%size entries))
      (let ((entry (%ref entries i)))
        (unless (%missing-p (car entry))
          (funcall function (car entry) (cdr entry)))))))

(defun %entries (table)
  "Return the keys and values of TABLE as a new association list."
  (%collecting (maphash (lambda (key value) (%collect (cons key value))) table)))

(defun %fill-table (table alist)
  (dolist (entry alist table)
    (%puthash (car entry) table (cdr entry))))

(defmacro with-hash-table-iterator ((name table) &body body)
  "Run BODY, in which each (NAME) returns true, a key and its value, and at last NIL."
  `(let ((%entries (%entries ,table)))
     (flet ((,name ()
              (and %entries (values t (caar %entries) (cdr (pop %entries))))))
       ,@body)))

(defun %same-table-p (a b)
  (and (eq (hash-table-test a) (hash-table-test b))
       (eq (hash-table-count a) (hash-table-count b))
       (every (lambda (entry)
                (let ((other (%entry (car entry) b)))
                  (and other (equalp (cdr entry) (cdr other)))))
              (%entries a))))
