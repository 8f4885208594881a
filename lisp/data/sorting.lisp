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
  "Return a function that merges two sorted lists. Plain numeric orders need no call each time."
  (cond (key
         (lambda (a b) (%merging (funcall predicate (funcall key (car b)) (funcall key (car a))))))
        ((eq predicate #'<) (lambda (a b) (%merging (< (car b) (car a)))))
        ((eq predicate #'>) (lambda (a b) (%merging (> (car b) (car a)))))
        (t (lambda (a b) (%merging (funcall predicate (car b) (car a)))))))

(defun %sort-list (list merge)
  (labels ((sorted (count)
             (if (eq count 1)
                 (let ((first list))
                   (setq list (cdr list))
                   (%set-cdr first nil)
                   first)
                 (funcall merge (sorted (%floor count 2)) (sorted (- count (%floor count 2)))))))
    (and list (sorted (length list)))))

(defun stable-sort (sequence predicate &key key)
  "Sort SEQUENCE, which is changed, by PREDICATE. Equal elements keep their order."
  (let ((sorted (%sort-list (%listed sequence) (%merger predicate key))))
    (if (listp sequence)
        (%lead-with sequence sorted)
        (let ((items (%data sequence)) (i -1))
          (dolist (item sorted sequence)
            (%set items (setq i (+ i 1)) item))))))

(defun %lead-with (cons list)
  "Rearrange LIST so that CONS, which is in it, comes first: a variable that held it sees it all."
  (unless (eq cons list)
    (let ((before list) (car (car cons)))
      (%while (not (eq (cdr before) cons))
        (setq before (cdr before)))
      (%set-cdr before (cons car (cdr cons)))
      (%overwrite cons list)))
  cons)

(defun sort (sequence predicate &key key)
  "Sort SEQUENCE, which is changed, by PREDICATE."
  (stable-sort sequence predicate :key key))

(defun merge (type a b predicate &key key)
  "Return a sequence of TYPE with the elements of the sorted sequences A and B, in order."
  (%as-type type (funcall (%merger predicate key) (%listed a) (%listed b))))
