;;;; Finding, counting, removing and replacing in sequences. Each family has one function that
;;;; does the work with a predicate, and the others are made from it.

(defun %by-item (function item sequence options)
  "Call FUNCTION, which takes a predicate, with one that matches ITEM as OPTIONS say."
  (%check-keys options '(t))
  (apply function
         (%matcher item (car (%find-key options :test)) (car (%find-key options :test-not)))
         sequence
         (%collecting (%while options
                        (unless (%memq (car options) '(:test :test-not))
                          (%collect (first options))
                          (%collect (second options)))
                        (setq options (cddr options))))))

(defun %by-negation (function predicate sequence options)
  (%apply function (cons (lambda (item) (not (funcall predicate item))) (cons sequence options))))

(defun %locate (predicate sequence key start end from-end)
  "Return (index . element) for the first element that satisfies PREDICATE."
  (block search
    (%do-range (item i sequence start end from-end)
      (when (funcall predicate (%keyed item key))
        (return-from search (cons i item))))))

(defun position-if (predicate sequence &key key (start 0) end from-end)
  "Return the index of the first element of SEQUENCE that satisfies PREDICATE."
  (car (%locate predicate sequence key start end from-end)))

(defun position-if-not (predicate sequence &rest options)
  "Return the index of the first element of SEQUENCE that does not satisfy PREDICATE."
  (%by-negation 'position-if predicate sequence options))

(defmacro %character-search-p ()
  "Do ITEM, SEQUENCE and the keywords ask for a plain search in a string, which the kernel can do?"
  `(and (characterp item) (eq (%kind sequence) t) (not key) (not test-not)
        (or (not test) (eq test #'char=))))

(defun position (item sequence &key key test test-not (start 0) end from-end)
  "Return the index of ITEM in SEQUENCE, or NIL."
  (if (%character-search-p)
      (let ((end (%bounds sequence start end)))
        (if from-end (%scan item sequence end start) (%scan item sequence start end)))
      (car (%locate (%matcher item test test-not) sequence key start end from-end))))

(defun find-if (predicate sequence &key key (start 0) end from-end)
  "Return the first element of SEQUENCE that satisfies PREDICATE."
  (cdr (%locate predicate sequence key start end from-end)))

(defun find-if-not (predicate sequence &rest options)
  "Return the first element of SEQUENCE that does not satisfy PREDICATE."
  (%by-negation 'find-if predicate sequence options))

(defun find (item sequence &key key test test-not (start 0) end from-end)
  "Return the first element of SEQUENCE that matches ITEM."
  (if (%character-search-p)
      (and (%scan item sequence start (%bounds sequence start end)) item)
      (cdr (%locate (%matcher item test test-not) sequence key start end from-end))))

(defun count-if (predicate sequence &key key (start 0) end from-end)
  "Return how many elements of SEQUENCE satisfy PREDICATE."
  (let ((count 0))
    (%do-range (item i sequence start end from-end)
      (when (funcall predicate (%keyed item key))
        (setq count (+ count 1))))
    count))

(defun count-if-not (predicate sequence &rest options)
  "Return how many elements of SEQUENCE do not satisfy PREDICATE."
  (%by-negation 'count-if predicate sequence options))

(defun count (item sequence &key key test test-not (start 0) end from-end)
  "Return how many elements of SEQUENCE match ITEM."
  (if (%character-search-p)
      (%count item (if (or end (not (eq start 0))) (subseq sequence start end) sequence))
      (count-if (%matcher item test test-not) sequence
                :key key :start start :end end :from-end from-end)))

(defun %edit (new predicate sequence key start end from-end count)
  "Copy SEQUENCE with the elements of the list NEW in place of those that satisfy PREDICATE."
  (when count
    (%check count integerp (or integer null)))
  (let* ((kind (and (not (listp sequence)) (%kind (%data (%check sequence vectorp sequence)))))
         (kept (%object kind)))
    (%do-range (item i sequence start end from-end)
      (if (and (or (not count) (> count 0)) (funcall predicate (%keyed item key)))
          (progn (when count (decf count))
                 (when new (%push (%check-element kind (car new)) kept)))
          (%push item kept)))
    (when from-end
      (nreverse kept))
    (when (> start 0)
      (setq kept (%add (%items (subseq sequence 0 start)) kept)))
    (when end
      (%add kept (%items (subseq sequence end))))
    (if (listp sequence) (%listed kept) kept)))

(defun remove-if (predicate sequence &key key (start 0) end from-end count)
  "Return SEQUENCE without the elements that satisfy PREDICATE."
  (%edit nil predicate sequence key start end from-end count))

(defun remove-if-not (predicate sequence &rest options)
  "Return the elements of SEQUENCE that satisfy PREDICATE."
  (%by-negation 'remove-if predicate sequence options))

(defun remove (item sequence &rest options)
  "Return SEQUENCE without the elements that match ITEM."
  (cond (options (%by-item 'remove-if item sequence options))
        ((listp sequence)
         (%collecting (dolist (other sequence) (unless (eql other item) (%collect other)))))
        ((and (characterp item) (eq (%kind sequence) t))
         (let ((kept (%object t)) (start 0) (end nil))
           (%while (setq end (%scan item sequence start (%size sequence)))
             (%extend kept sequence start end)
             (setq start (+ end 1)))
           (%extend kept sequence start (%size sequence))))
        (t (remove-if (%matcher item nil nil) sequence))))

(defun %shrunk (sequence result)
  "Return RESULT, which is SEQUENCE less some elements, in the storage of SEQUENCE if it can be."
  (cond ((and (consp sequence) result (eq (car sequence) (car result)))
         (rplacd sequence (cdr result)))
        ((and (vectorp sequence) (array-has-fill-pointer-p sequence))
         (setf (fill-pointer sequence) (length result))
         (replace sequence result))
        (t result)))

(defun delete-if (predicate sequence &rest options)
  "Like REMOVE-IF, but SEQUENCE may be changed."
  (%shrunk sequence (apply #'remove-if predicate sequence options)))

(defun delete-if-not (predicate sequence &rest options)
  "Like REMOVE-IF-NOT, but SEQUENCE may be changed."
  (%by-negation 'delete-if predicate sequence options))

(defun delete (item sequence &rest options)
  "Like REMOVE, but SEQUENCE may be changed."
  (%by-item 'delete-if item sequence options))

(defun substitute-if (new predicate sequence &key key (start 0) end from-end count)
  "Return SEQUENCE with NEW in place of the elements that satisfy PREDICATE."
  (%edit (list new) predicate sequence key start end from-end count))

(defun substitute-if-not (new predicate sequence &rest options)
  "Return SEQUENCE with NEW in place of the elements that do not satisfy PREDICATE."
  (apply #'substitute-if new (complement predicate) sequence options))

(defun substitute (new old sequence &rest options)
  "Return SEQUENCE with NEW in place of the elements that match OLD."
  (if (and (characterp new) (characterp old) (stringp sequence) (not options))
      (let ((copy (copy-seq sequence)) (i -1))
        (%while (setq i (%scan old copy (+ i 1) (%size copy)))
          (%set copy i new))
        copy)
      (%by-item (lambda (&rest arguments) (apply #'substitute-if new arguments))
                old sequence options)))

(defun nsubstitute-if (new predicate sequence &rest options)
  "Like SUBSTITUTE-IF, but SEQUENCE is changed."
  (replace sequence (apply #'substitute-if new predicate sequence options)))

(defun nsubstitute-if-not (new predicate sequence &rest options)
  "Like SUBSTITUTE-IF-NOT, but SEQUENCE is changed."
  (replace sequence (apply #'substitute-if-not new predicate sequence options)))

(defun nsubstitute (new old sequence &rest options)
  "Like SUBSTITUTE, but SEQUENCE is changed."
  (replace sequence (apply #'substitute new old sequence options)))

(defun remove-duplicates (sequence &key key test test-not (start 0) end from-end)
  "Return SEQUENCE with only the last of matching elements, or with FROM-END only the first."
  (let* ((hashing (%hashing test test-not sequence))
         (seen (car hashing))
         (test (%test test test-not)))
    (%edit nil
           (lambda (item)
             (if hashing
                 (let ((item (funcall (cdr hashing) item)))
                   (or (%find-entry item seen) (not (%new-entry item seen))))
                 (prog1 (some (lambda (other)
                                (if from-end (funcall test other item) (funcall test item other)))
                              seen)
                   (push item seen))))
           sequence key start end (not from-end) nil)))

(defun delete-duplicates (sequence &rest options)
  "Like REMOVE-DUPLICATES, but SEQUENCE may be changed."
  (%shrunk sequence (apply #'remove-duplicates sequence options)))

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
                             key (%test test test-not))))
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
            (test (%test test test-not)))
        (dotimes (n (- last start2 -1))
          (let ((i (if from-end (- last n) (+ start2 n))))
            (when (eq (%matching-run part 0 whole i (%size part) 1 key test) (%size part))
              (return i)))))))

;; A program may make these calls for each line of its input, and keywords take time even if unused.
(define-compiler-macro search (part whole)
  `(%let (%part %whole) (,part ,whole)
     (if (and (eq (%kind %part) t) (eq (%kind %whole) t))
         (%search %part %whole 0)
         (funcall 'search %part %whole))))

(define-compiler-macro position (item sequence)
  `(%let (%item %sequence) (,item ,sequence)
     (if (and (characterp %item) (eq (%kind %sequence) t))
         (%scan %item %sequence 0 (%size %sequence))
         (funcall 'position %item %sequence))))
