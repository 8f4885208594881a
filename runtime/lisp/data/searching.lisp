;;;; Finding, counting, removing and replacing in sequences. The machine has a loop for each family,
;;;; which takes an item, a test and a key. If the test is %IF or %IF-NOT, the item is a predicate.

(%deffamily ({if} {satisfies} {satisfy} {kept})
    ((if satisfies satisfy "SEQUENCE without the elements")
     (if-not "does not satisfy" "do not satisfy" "the elements of SEQUENCE"))
  (defun position-{if} (predicate sequence &key key (start 0) end from-end)
    "Return the index of the first element of SEQUENCE that {satisfies} PREDICATE."
    (%position predicate '%{if} key sequence start end from-end))
  (defun find-{if} (predicate sequence &key key (start 0) end from-end)
    "Return the first element of SEQUENCE that {satisfies} PREDICATE."
    (%find predicate '%{if} key sequence start end from-end))
  (defun count-{if} (predicate sequence &key key (start 0) end from-end)
    "Return how many elements of SEQUENCE {satisfy} PREDICATE."
    (%tally predicate '%{if} key sequence start end from-end))
  (defun remove-{if} (predicate sequence &key key (start 0) end from-end count)
    "Return {kept} that satisfy PREDICATE."
    (%edit nil predicate '%{if} key sequence start end from-end count))
  (defun substitute-{if} (new predicate sequence &key key (start 0) end from-end count)
    "Return SEQUENCE with NEW in place of the elements that {satisfy} PREDICATE."
    (%edit (list new) predicate '%{if} key sequence start end from-end count)))

(defmacro %character-search-p ()
  "Do ITEM, SEQUENCE and the keywords ask for a plain search in a string, which is faster still?"
  `(and (characterp item) (eq (%kind sequence) t) (not key) (not test-not)
        (or (not test) (eq test #'char=))))

(defun position (item sequence &key key test test-not (start 0) end from-end)
  "Return the index of ITEM in SEQUENCE, or NIL."
  (if (%character-search-p)
      (let ((end (%bounds sequence start end)))
        (if from-end (%scan item sequence end start) (%scan item sequence start end)))
      (%position item (%test test test-not) key sequence start end from-end)))

(defun find (item sequence &key key test test-not (start 0) end from-end)
  "Return the first element of SEQUENCE that matches ITEM."
  (if (%character-search-p)
      (and (%scan item sequence start (%bounds sequence start end)) item)
      (%find item (%test test test-not) key sequence start end from-end)))

(defun count (item sequence &key key test test-not (start 0) end from-end)
  "Return how many elements of SEQUENCE match ITEM."
  (if (%character-search-p)
      (%count item (if (or end (not (eq start 0))) (subseq sequence start end) sequence))
      (%tally item (%test test test-not) key sequence start end from-end)))

(defun %edit (new item test key sequence start end from-end count)
  "Copy SEQUENCE with the elements of the list NEW in place of those that match."
  (let ((kept (%sift (if (listp sequence) nil (%empty-like sequence)) new
                     (if count
                         (max 0 (min (%check count integerp (or integer null)) (length sequence)))
                         most-positive-fixnum)
                     item test key sequence start end from-end)))
    (when from-end
      (setq kept (nreverse kept)))
    (cond ((and (eq start 0) (not end)) kept)
          ((listp sequence) (nconc (subseq sequence 0 start) kept (and end (subseq sequence end))))
          (t (%add (%add (subseq sequence 0 start) kept)
                   (subseq sequence (or end (length sequence))))))))

(defun remove (item sequence &key key test test-not (start 0) end from-end count)
  "Return SEQUENCE without the elements that match ITEM."
  (if (and (%character-search-p) (eq start 0) (not (or end count)))
      (let ((kept (%object t)))
        (%while (setq end (%scan item sequence start (%size sequence)))
          (%extend kept sequence start end)
          (setq start (+ end 1)))
        (%extend kept sequence start (%size sequence)))
      (%edit nil item (%test test test-not) key sequence start end from-end count)))

(defun %shrunk (sequence result)
  "Return RESULT, which is SEQUENCE less some elements, in the storage of SEQUENCE if it can be."
  (cond ((and (consp sequence) result (eq (car sequence) (car result)))
         (rplacd sequence (cdr result)))
        ((and (vectorp sequence) (array-has-fill-pointer-p sequence))
         (setf (fill-pointer sequence) (length result))
         (replace sequence result))
        (t result)))

(%deffamily ({name} {plain} {parameters})
    ((delete remove "item sequence")
     (delete-if remove-if "predicate sequence")
     (delete-if-not remove-if-not "predicate sequence")
     (delete-duplicates remove-duplicates sequence))
  (defun {name} ({parameters} &rest options)
    "Like {PLAIN}, but SEQUENCE may be changed."
    (%shrunk sequence (apply #'{plain} {parameters} options))))

(defun substitute (new item sequence &key key test test-not (start 0) end from-end count)
  "Return SEQUENCE with NEW in place of the elements that match ITEM."
  (if (and (%character-search-p) (characterp new) (eq start 0) (not (or end count)))
      (let ((copy (%from sequence 0)) (i -1))
        (%while (setq i (%scan item copy (+ i 1) (%size copy)))
          (%set copy i new))
        copy)
      (%edit (list new) item (%test test test-not) key sequence start end from-end count)))

(%deffamily ({plain} {which})
    ((substitute old) (substitute-if predicate) (substitute-if-not predicate))
  (defun n{plain} (new {which} sequence &rest options)
    "Like {PLAIN}, but SEQUENCE is changed."
    (replace sequence (apply #'{plain} new {which} sequence options))))

(defun remove-duplicates (sequence &key key test test-not (start 0) end from-end)
  "Return SEQUENCE with only the last of matching elements, or with FROM-END only the first."
  (let* ((hashing (%hashing test test-not sequence))
         (seen (car hashing))
         (given (%test test test-not))
         (test (if (and given from-end) (lambda (later other) (funcall given other later)) given)))
    (if (and (listp sequence) (eq start 0) (not (or hashing key end from-end)))
        (%collecting (%while sequence
                       (unless (%member (car sequence) test nil (cdr sequence))
                         (%collect (car sequence)))
                       (setq sequence (cdr sequence))))
        (%edit nil
               (if hashing
                   (lambda (item)
                     (let ((item (funcall (cdr hashing) item)))
                       (or (%find-entry item seen) (%puthash item seen nil))))
                   (lambda (item) (%member item test nil (cdr (push item seen)))))
               '%if key sequence start end (not from-end) nil))))

(defun %matching-run (a i b j limit step key test)
  "Return how many elements match, up to LIMIT, going by STEP from index I of A and J of B."
  (let ((count 0))
    (%while (and (< count limit) (funcall test (%keyed (%ref a i) key) (%keyed (%ref b j) key)))
      (setq count (+ count 1) i (+ i step) j (+ j step)))
    count))

(defun mismatch (a b &key key test test-not (start1 0) end1 (start2 0) end2 from-end)
  "Return the index in A where it first differs from B, or NIL."
  (let* ((end1 (%bounds a start1 end1))
         (end2 (%bounds b start2 end2))
         (run (%matching-run (%items a) (if from-end (- end1 1) start1)
                             (%items b) (if from-end (- end2 1) start2)
                             (min (- end1 start1) (- end2 start2)) (if from-end -1 1)
                             key (or (%test test test-not) 'eql))))
    (unless (= run (- end1 start1) (- end2 start2))
      (if from-end (- end1 run) (+ start1 run)))))

(defun search (part whole &key key test test-not (start1 0) end1 (start2 0) end2 from-end)
  "Return the index in WHOLE where the elements of PART first occur in a row, or NIL."
  (when (or end1 (not (eq start1 0)) (not (eq (%kind part) t)))
    (setq part (%items (subseq part start1 end1))))
  (if (and (eq (%kind part) t) (stringp whole) (not key) (not test) (not test-not))
      (let ((end (%bounds whole start2 end2)) (text (if (%header-p whole) (%data whole) whole)))
        (if from-end (%search part text end start2) (%search part text start2 end)))
      (let ((last (- (%bounds whole start2 end2) (%size part)))
            (whole (if (listp whole) (%items whole) (%data whole)))
            (test (or (%test test test-not) 'eql)))
        (dotimes (n (- last start2 -1))
          (let ((i (if from-end (- last n) (+ start2 n))))
            (when (eq (%matching-run part 0 whole i (%size part) 1 key test) (%size part))
              (return i)))))))
