;;;; Lists as sets and as tables. Where the standard leaves a result's order open, it is SBCL's.

(defmacro %keyed (item key)
  `(%let (%item) (,item) (if ,key (funcall ,key %item) %item)))

(defmacro %test (test test-not)
  "Return the test that the variables TEST and TEST-NOT ask for, or NIL for EQL."
  `(if ,test-not (%negated-test ,test ,test-not) ,test))

(defun %negated-test (test test-not)
  (if test (%program-error ":TEST and :TEST-NOT were both supplied.") (complement test-not)))

(%deffamily ({if} {satisfies})
    ((if satisfies) (if-not "does not satisfy"))
  (defun member-{if} (predicate list &key key)
    "Return the tail of LIST from the first element that {satisfies} PREDICATE."
    (%member predicate '%{if} key list))
  (defun assoc-{if} (predicate alist &key key)
    "Return the first entry of ALIST whose car {satisfies} PREDICATE."
    (%assoc predicate '%{if} key alist)))

(defun member (item list &key key test test-not)
  "Return the tail of LIST from ITEM on, or NIL."
  (%member item (%test test test-not) key list))

(%defprimitive %member (item test key list) (%type-error list 'list nil))
(%defprimitive %assoc (item test key alist) (%type-error alist 'list nil))

;; (assoc a b :test c) is common in a loop over rows, and is spared the search for its keyword.
(defun %test-form (primitive form)
  (if (eq (fourth form) :test)
      `(%let (%item %list %key %test) ,(cdr form) (,primitive %item %test nil %list))
      form))

(define-compiler-macro member (item list key value) (%test-form '%member %form))
(define-compiler-macro assoc (item alist key value) (%test-form '%assoc %form))

(defun adjoin (item list &key key test test-not)
  "Return LIST with ITEM in front, unless it is there already."
  (if (%member (%keyed item key) (%test test test-not) key list) list (cons item list)))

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

(defun assoc (item alist &key key test test-not)
  "Return the first entry of ALIST whose car is ITEM."
  (%assoc item (%test test test-not) key alist))

(defun rassoc-if (predicate alist &key key)
  "Return the first entry of ALIST whose cdr satisfies PREDICATE."
  (car (member-if (lambda (entry) (and entry (funcall predicate (%keyed (cdr entry) key)))) alist)))

(defun rassoc-if-not (predicate alist &key key)
  "Return the first entry of ALIST whose cdr does not satisfy PREDICATE."
  (rassoc-if (complement predicate) alist :key key))

(defun rassoc (item alist &key key test test-not)
  "Return the first entry of ALIST whose cdr is ITEM."
  (let ((test (or (%test test test-not) 'eql)))
    (rassoc-if (lambda (value) (funcall test item value)) alist :key key)))

;;; Sets

(defun %hashing (test test-not sequence)
  "If SEQUENCE is long and a hash table can do the work of TEST, return (table . conversion)."
  (when (and (not test-not) (> (length sequence) 20))
    (dolist (way '((eql eql identity) (equal equal identity) (eq eq identity)
                   (equalp equalp identity) (string= equal string) (string-equal equalp string)
                   (= equalp +) (char= eq char-code)))
      (when (or (eq (or test 'eql) (car way)) (eq test (%symbol-function (car way))))
        (return (cons (%new-table (second way)) (third way)))))))

(defun %sifted (wanted a b key test test-not)
  "Return, last first, the elements of A that match one of B, or unless WANTED, that match none."
  (let* ((hashing (%hashing test test-not b)) (table (car hashing)) (convert (cdr hashing))
         (test (%test test test-not)) (kept nil))
    (when table
      (dolist (item b)
        (%puthash (funcall convert (%keyed item key)) table t)))
    (dolist (item (%check a listp list) kept)
      (when (eq (not wanted) (not (if table
                                      (%find-entry (funcall convert (%keyed item key)) table)
                                      (%member (%keyed item key) test key b))))
        (push item kept)))))

(defun intersection (a b &key key test test-not)
  "Return the elements of A that are in B."
  (%sifted t a b key test test-not))

(defun set-difference (a b &key key test test-not)
  "Return the elements of A that are not in B."
  (if b (%sifted nil a b key test test-not) a))

(defun union (a b &key key test test-not)
  "Return the elements that are in A or in B."
  (when (< (length a) (length b))
    (rotatef a b))
  (nconc (%sifted nil a b key test test-not) b))

(defun set-exclusive-or (a b &key key test test-not)
  "Return the elements that are in just one of A and B."
  (let ((test (%test test test-not)))
    (nconc (%sifted nil b a key (and test (lambda (x y) (funcall test y x))) nil)
           (%sifted nil a b key test nil))))

(defun subsetp (a b &key key test test-not)
  "Is every element of A in B?"
  (if (> (length b) 20)
      (not (%sifted nil a b key test test-not))
      (every (lambda (item) (%member (%keyed item key) (%test test test-not) key b))
             (%check a listp list))))

(%deffamily ({plain})
    (intersection union set-difference set-exclusive-or)
  (defun n{plain} (a b &rest options) "Like {PLAIN}." (apply #'{plain} a b options)))
