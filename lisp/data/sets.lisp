;;;; Lists as sets and as tables. Where the standard leaves a result's order open, it is SBCL's.

(defmacro %keyed (item key)
  `(%let (%item) (,item) (if ,key (funcall ,key %item) %item)))

(defun %test (test test-not)
  (cond ((and test test-not) (%program-error ":TEST and :TEST-NOT were both supplied."))
        (test)
        (test-not (complement test-not))
        (t #'eql)))

(defun %matcher (item test test-not)
  "Return a predicate that is true of what matches ITEM."
  (cond (test-not (%matcher item (%test test test-not) nil))
        (test (lambda (other) (funcall test item other)))
        ((%missing-p (%kind item)) (lambda (other) (eq item other)))
        (t (lambda (other) (eql item other)))))

(defun member-if (predicate list &key key)
  "Return the tail of LIST from the first element that satisfies PREDICATE."
  (%while (and list (not (funcall predicate (%keyed (car list) key))))
    (setq list (cdr list)))
  list)

(defun member-if-not (predicate list &key key)
  "Return the tail of LIST from the first element that does not satisfy PREDICATE."
  (member-if (complement predicate) list :key key))

(defun member (item list &key key test test-not)
  "Return the tail of LIST from ITEM on, or NIL."
  (if (or key test test-not (not (%missing-p (%kind item))))
      (member-if (%matcher item test test-not) list :key key)
      (%memq item list)))

(defun adjoin (item list &key key test test-not)
  "Return LIST with ITEM in front, unless it is there already."
  (if (member (%keyed item key) list :key key :test test :test-not test-not) list (cons item list)))

;;; Association lists

(defun acons (key value alist)
  "Return ALIST with a new entry in front."
  (cons (cons key value) alist))

(defun pairlis (keys values &optional alist)
  "Return ALIST with an entry for each of KEYS and VALUES in front, last first."
  (unless (= (length keys) (length values))
    (error "The lists of keys and data are of unequal length."))
  (nreconc (mapcar #'cons keys values) alist))

(defun copy-alist (alist)
  "Return a copy of ALIST and of its entries."
  (mapcar (lambda (entry) (if (consp entry) (cons (car entry) (cdr entry)) entry)) alist))

(defun assoc-if (predicate alist &key key)
  "Return the first entry of ALIST whose car satisfies PREDICATE."
  (%while (and alist (not (and (car alist) (funcall predicate (%keyed (caar alist) key)))))
    (setq alist (cdr alist)))
  (car alist))

(defun assoc-if-not (predicate alist &key key)
  "Return the first entry of ALIST whose car does not satisfy PREDICATE."
  (assoc-if (complement predicate) alist :key key))

(defun assoc (item alist &key key test test-not)
  "Return the first entry of ALIST whose car is ITEM."
  (if (or key test test-not (not item) (not (%missing-p (%kind item))))
      (assoc-if (%matcher item test test-not) alist :key key)
      (progn (%while (if (eq item (car (car alist))) nil alist)
               (setq alist (cdr alist)))
             (car alist))))

(defun rassoc-if (predicate alist &key key)
  "Return the first entry of ALIST whose cdr satisfies PREDICATE."
  (car (member-if (lambda (entry) (and entry (funcall predicate (%keyed (cdr entry) key)))) alist)))

(defun rassoc-if-not (predicate alist &key key)
  "Return the first entry of ALIST whose cdr does not satisfy PREDICATE."
  (rassoc-if (complement predicate) alist :key key))

(defun rassoc (item alist &key key test test-not)
  "Return the first entry of ALIST whose cdr is ITEM."
  (rassoc-if (%matcher item test test-not) alist :key key))

;;; Sets

(defun %hashing (test test-not sequence)
  "If SEQUENCE is long and a hash table can do the work of TEST, return (table . conversion)."
  (when (and (not test-not) (> (length sequence) 20))
    (dolist (way '((eql eql identity) (equal equal identity) (eq eq identity)
                   (equalp equalp identity) (string= equal string) (string-equal equalp string)
                   (= equalp +) (char= eq char-code)))
      (when (or (eq (or test 'eql) (car way)) (eq test (%symbol-function (car way))))
        (return (cons (%new-table (second way)) (third way)))))))

(defun %membership (list key test test-not)
  "Return a predicate for the elements that match one of LIST."
  (let* ((hashing (%hashing test test-not list)) (table (car hashing)) (convert (cdr hashing)))
    (if table
        (dolist (item list (lambda (item) (gethash (funcall convert (%keyed item key)) table)))
          (%puthash (funcall convert (%keyed item key)) table t))
        (lambda (item) (member (%keyed item key) list :key key :test test :test-not test-not)))))

(defun intersection (a b &key key test test-not)
  "Return the elements of A that are in B."
  (reverse (remove-if-not (%membership b key test test-not) (%check a listp list))))

(defun set-difference (a b &key key test test-not)
  "Return the elements of A that are not in B."
  (if b (reverse (remove-if (%membership b key test test-not) (%check a listp list))) a))

(defun union (a b &key key test test-not)
  "Return the elements that are in A or in B."
  (when (< (length a) (length b))
    (rotatef a b))
  (revappend (remove-if (%membership b key test test-not) a) b))

(defun set-exclusive-or (a b &key key test test-not)
  "Return the elements that are in just one of A and B."
  (let ((test (if test-not (%test test test-not) test)))
    (revappend (remove-if (%membership a key (and test (lambda (x y) (funcall test y x))) nil) b)
               (reverse (remove-if (%membership b key test nil) a)))))

(defun subsetp (a b &key key test test-not)
  "Is every element of A in B?"
  (every (%membership b key test test-not) (%check a listp list)))

(defun nintersection (a b &rest options) "Like INTERSECTION." (apply #'intersection a b options))
(defun nunion (a b &rest options) "Like UNION." (apply #'union a b options))

(defun nset-difference (a b &rest options)
  "Like SET-DIFFERENCE."
  (apply #'set-difference a b options))

(defun nset-exclusive-or (a b &rest options)
  "Like SET-EXCLUSIVE-OR."
  (apply #'set-exclusive-or a b options))
