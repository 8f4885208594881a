;;;; Sorting, by merging lists. Both SORT and STABLE-SORT are stable.

(defmacro %merging (before)
  "Merge the lists A and B, reusing their conses. BEFORE is true if B's first element goes first."
  `(%collecting
     (when (and a b)
       (%while (if ,before
                   (setq b (cdr (setq %tail (%set-cdr %tail b))))
                   (setq a (cdr (setq %tail (%set-cdr %tail a)))))))
     (%set-cdr %tail (or a b))))

(defun %merger (predicate key)
  "Return a function that merges two sorted lists."
  (if key
      (lambda (a b) (%merging (funcall predicate (funcall key (car b)) (funcall key (car a)))))
      (lambda (a b) (%merging (funcall predicate (car b) (car a))))))

(defun %sort-list (list merge)
  (labels ((sorted (count)
             (if (eq count 1)
                 (let ((first list))
                   (setq list (cdr list))
                   (%set-cdr first nil)
                   first)
                 (funcall merge (sorted (%floor count 2)) (sorted (- count (%floor count 2)))))))
    (and list (sorted (length list)))))

(%defprimitive %sort-by (items keys descending) nil)

(defun %sorted (list predicate key)
  "Return a new, sorted list. The kernel can do that for the usual orders, given the keys."
  (let* ((name (if (functionp predicate) (%function-name predicate) predicate))
         (keys (if key (mapcar key list) list)))
    (when (%memq name '(string-lessp string-greaterp))
      (setq keys (mapcar #'string-downcase keys)))
    (cond ((and (%memq name (if (stringp (car keys))
                                '(string< string> string-lessp string-greaterp)
                                '(< >)))
                (or (eq predicate name) (eq predicate (%symbol-function name)))
                (%sort-by list keys (%memq name '(> string> string-greaterp)))))
          (key (mapcar #'cdr (%sorted (mapcar #'cons keys list)
                                      (lambda (a b) (funcall predicate (car a) (car b))) nil)))
          (t (%sort-list (copy-list list) (%merger predicate nil))))))

(defun stable-sort (sequence predicate &key key)
  "Sort SEQUENCE, which is changed, by PREDICATE. Equal elements keep their order."
  (if (> (length sequence) 1)
      (let ((sorted (%sorted (%listed sequence) predicate key)))
        (%store-range sequence 0 (length sequence) (lambda (i) (pop sorted))))
      sequence))

(defun sort (sequence predicate &key key)
  "Sort SEQUENCE, which is changed, by PREDICATE."
  (stable-sort sequence predicate :key key))

(defun merge (type a b predicate &key key)
  "Return a sequence of TYPE with the elements of the sorted sequences A and B, in order."
  (%as-type type (funcall (%merger predicate key) (%listed a) (%listed b))))
