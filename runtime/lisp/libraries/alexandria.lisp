;;;; The most used parts of Alexandria.

(defmacro alexandria:if-let (bindings then &optional else)
  "Bind variables, and run THEN if all are true and otherwise ELSE."
  (let ((bindings (if (symbolp (car bindings)) (list bindings) bindings)))
    `(let ,bindings (if (and ,@(mapcar #'car bindings)) ,then ,else))))

(defmacro alexandria:when-let (bindings &body body)
  "Bind variables, and run BODY if all are true."
  `(alexandria:if-let ,bindings (progn ,@body)))

(defmacro alexandria:when-let* (bindings &body body)
  "Bind variables one after another while they are true, and then run BODY."
  (reduce (lambda (binding form) `(alexandria:when-let ,binding ,form))
          (if (symbolp (car bindings)) (list bindings) bindings)
          :from-end t :initial-value `(progn ,@body)))

(defmacro alexandria:with-gensyms (names &body body)
  "Run BODY with each of NAMES bound to a new symbol."
  `(let ,(mapcar (lambda (name) `(,name (gensym ,(string name)))) names) ,@body))

(defmacro alexandria:appendf (place &rest lists)
  "Append LISTS to the list in PLACE."
  (%modify place %scope (lambda (old) `(append ,old ,@lists))))

(defmacro alexandria:ensure-gethash (key table &optional default)
  "Like GETHASH, but store DEFAULT if KEY is missing."
  `(let* ((%key ,key) (%table ,table) (%found (%find-entry %key %table)))
     (if %found
         (values (%entry-value %table %found) t)
         (values (%puthash %key %table ,default) nil))))

;;; Hash tables and association lists. As in Alexandria, a table's contents come last first.

(defun alexandria:hash-table-alist (table)
  "Return the entries of TABLE."
  (nreverse (%entries table)))

(%deffamily ({parts} {part}) ((keys car) (values cdr))
  (defun alexandria:hash-table-{parts} (table)
    "Return the {parts} of TABLE."
    (mapcar #'{part} (alexandria:hash-table-alist table))))

(defun alexandria:hash-table-plist (table)
  "Return the keys and values of TABLE as a property list."
  (alexandria:alist-plist (alexandria:hash-table-alist table)))

(defun alexandria:alist-hash-table (alist &rest options)
  "Return a hash table of the entries of ALIST. The first of a key wins."
  (let ((table (apply #'make-hash-table options)))
    (dolist (entry alist table)
      (alexandria:ensure-gethash (car entry) table (cdr entry)))))

(defun alexandria:plist-hash-table (plist &rest options)
  "Return a hash table of the keys and values of PLIST."
  (apply #'alexandria:alist-hash-table (alexandria:plist-alist plist) options))

(defun alexandria:copy-hash-table (table &key (test (hash-table-test table)))
  "Return a shallow copy of TABLE."
  (%fill-table (make-hash-table :test test) (%entries table)))

(defun alexandria:alist-plist (alist)
  "Return ALIST as a property list."
  (mapcan (lambda (entry) (list (car entry) (cdr entry))) alist))

(defun alexandria:plist-alist (plist)
  "Return PLIST as an association list."
  (loop for (key value) on plist by #'cddr collect (cons key value)))

(defun alexandria:assoc-value (alist key &key (test 'eql))
  "Return the value of KEY in ALIST, and its entry."
  (let ((entry (assoc key alist :test test)))
    (values (cdr entry) entry)))

(defun alexandria:remove-from-plist (plist &rest keys)
  "Return PLIST without KEYS."
  (loop for (key value) on plist by #'cddr unless (member key keys) append (list key value)))

;;; Lists and sequences

(defun alexandria:flatten (tree)
  "Return the leaves of TREE."
  (loop while tree
        append (if (consp tree) (alexandria:flatten (pop tree)) (list (shiftf tree nil)))))

(defun alexandria:iota (count &key (start 0) (step 1))
  "Return COUNT numbers from START by STEP."
  (loop for i below count collect (+ start (* i step))))

(defun alexandria:ensure-list (object)
  "Return OBJECT, in a list unless it is one."
  (%listify object))

(defun alexandria:lastcar (list) "Return the last element of LIST." (car (last list)))
(defun alexandria:emptyp (sequence) "Is SEQUENCE empty?" (eq (length sequence) 0))
(defun alexandria:first-elt (sequence) "Return the first element." (elt sequence 0))

(defun alexandria:last-elt (sequence)
  "Return the last element."
  (elt sequence (1- (length sequence))))

(defun alexandria:random-elt (sequence)
  "Return any element."
  (elt sequence (random (length sequence))))

(defun alexandria:make-keyword (name) "Return the keyword NAME." (intern (string name) :keyword))

(defun alexandria:symbolicate (&rest parts)
  "Join PARTS into a symbol."
  (%apply '%symbol-from parts))

(defun alexandria:mappend (function &rest lists)
  "Like MAPCAR, but append the results."
  (apply #'append (apply #'mapcar function lists)))

(defun alexandria:set-equal (a b &key (test 'eql) key)
  "Have the lists A and B the same elements?"
  (and (subsetp a b :test test :key key) (subsetp b a :test test :key key)))

(defun alexandria:shuffle (sequence)
  "Put the elements of SEQUENCE in a random order."
  (let ((items (%from (%items sequence) 0)))
    (loop for i from (length items) above 1
          do (rotatef (aref items (1- i)) (aref items (random i))))
    (replace sequence items)))

(defun alexandria:rotate (sequence &optional (n 1))
  "Move the elements of SEQUENCE, which is changed, N places towards its end, and round."
  (let* ((size (length sequence)) (cut (mod (- (%check n integerp integer)) (max size 1))))
    (cond ((eq cut 0) sequence)
          ((listp sequence) (nconc (shiftf (cdr (nthcdr (- cut 1) sequence)) nil) sequence))
          (t (let ((front (subseq sequence 0 cut)))
               (replace (replace sequence sequence :start2 cut) front :start1 (- size cut)))))))

(defun alexandria:extremum (sequence predicate &key key)
  "Return the element that SORT would put first."
  (first (sort (copy-list (%listed sequence)) predicate :key key)))

(defun alexandria:starts-with-subseq (prefix sequence &key (test 'eql))
  "Does SEQUENCE start with PREFIX?"
  (>= (or (mismatch prefix sequence :test test) (length prefix)) (length prefix)))

(defun alexandria:ends-with-subseq (suffix sequence &key (test 'eql))
  "Does SEQUENCE end with SUFFIX?"
  (eq (or (mismatch suffix sequence :test test :from-end t) 0) 0))

(defun alexandria:map-product (function list &rest more)
  "Return what FUNCTION returns for each way to pick one element from each list."
  (if more
      (mapcan (lambda (item) (apply #'alexandria:map-product (alexandria:curry function item) more))
              list)
      (mapcar function list)))

(defun alexandria:copy-array (array)
  "Return a shallow copy of ARRAY."
  (let ((copy (%from array 0)))
    (when (%header-p copy)
      (setf (%array-storage copy) (%from (%data array) 0)))
    copy))

;;; Functions

(%deffamily ({name} {given} {order}) ((curry first "first more") (rcurry last "more last"))
  (defun alexandria:{name} (function &rest {given})
    "Return FUNCTION with its {GIVEN} arguments filled in."
    (lambda (&rest more) (apply function (append {order})))))

(defun alexandria:compose (function &rest more)
  "Return a function that applies the functions from right to left."
  (if more
      (let ((inner (apply #'alexandria:compose more)))
        (lambda (&rest arguments) (funcall function (apply inner arguments))))
      function))

;;; Numbers

(defun alexandria:clamp (number low high)
  "Return NUMBER, within bounds."
  (max low (min number high)))

(defun alexandria:mean (sample)
  "Return the mean of SAMPLE."
  (/ (reduce #'+ sample) (length sample)))

(defun alexandria:median (sample)
  "Return the median of SAMPLE."
  (let ((sorted (sort (copy-list (%listed sample)) #'<)) (size (length sample)))
    (/ (+ (nth (floor size 2) sorted) (nth (floor (1- size) 2) sorted)) 2)))

(defun alexandria:variance (sample &key (biased t))
  "Return the variance of SAMPLE."
  (let ((mean (alexandria:mean sample)))
    (/ (reduce #'+ sample :key (lambda (x) (expt (- x mean) 2)))
       (- (length sample) (if biased 0 1)))))

(defun alexandria:standard-deviation (sample &key (biased t))
  "Return the standard deviation of SAMPLE."
  (sqrt (alexandria:variance sample :biased biased)))

(defun alexandria:factorial (n)
  "Return the product of the integers from one to N."
  (reduce #'* (alexandria:iota (%check-natural n) :start 1)))

(defun alexandria:binomial-coefficient (n k)
  "Return how many ways there are to choose K of N."
  (/ (reduce #'* (alexandria:iota k :start n :step -1)) (alexandria:factorial k)))
