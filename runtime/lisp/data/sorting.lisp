;;;; Sorting and merging. The machine sorts, so both SORT and STABLE-SORT are stable.

(defun sort (sequence predicate &key key)
  "Sort SEQUENCE, which is changed, by PREDICATE."
  (let ((name (and (functionp predicate) (car (%self-of predicate)))))
    ;; Each key is put in lower case once, and not at each comparison.
    (if (%memq (or name predicate) '(string-lessp string-greaterp))
        (%sort sequence (if (eq (or name predicate) 'string-lessp) 'string< 'string>)
               (lambda (item) (string-downcase (%keyed item key))))
        (%sort sequence predicate key))))

;; The machine declines a displaced vector, and what is no sequence.
(%defprimitive %sort (sequence predicate key)
  (%replace sequence 0 (length sequence) (%sort (%items sequence) predicate key)))

(defun stable-sort (sequence predicate &key key)
  "Sort SEQUENCE, which is changed, by PREDICATE. Equal elements keep their order."
  (sort sequence predicate :key key))

(defun merge (type a b predicate &key key)
  "Return a sequence of TYPE with the elements of the sorted sequences A and B, in order."
  (let ((a (%listed a)) (b (%listed b)))
    (%as-type type (%collecting
                     (%while (and a b)
                       (if (funcall predicate (%keyed (car b) key) (%keyed (car a) key))
                           (setq b (cdr (setq %tail (%set-cdr %tail b))))
                           (setq a (cdr (setq %tail (%set-cdr %tail a))))))
                     (%set-cdr %tail (or a b))))))
