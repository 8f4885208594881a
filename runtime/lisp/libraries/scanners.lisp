;;;; Scanners: the tree of a regular expression, compiled into a program for machine/regex.rs.
;;;; Each instruction is an operation, the address of the next, and operands. The program keeps its
;;;; state in numbered slots: the start and the end of the match and of each group, and then
;;;; whatever its loops and tests need.

(%defrecord ppcre:scanner
  %scanner-program
  %scanner-entry                        ; the address to start at
  %scanner-slots
  %scanner-results                      ; how many of the slots are returned
  %scanner-first                        ; the set that each match starts with, or NIL
  %scanner-last)                        ; the set that each match ends with, or NIL

;; Lists at most MOST matches, from FROM on. The pattern sees the text between START and END.
(%defprimitive %matches (scanner text start from end most)
  (error "The regex has too many choices to remember: make its repeats simpler, or atomic."))

(defvar %*program* nil)
(defvar %*slots* 0 "How many slots have been given out.")
(defvar %*scanners* (make-hash-table :test 'equal) "The patterns and the sets compiled lately.")

(defmacro %cached (key form)
  `(or (gethash ,key %*scanners*) (%remember-compiled ,key ,form)))

(defun %remember-compiled (key compiled)
  (when (> (hash-table-count %*scanners*) 5000)
    (clrhash %*scanners*))
  (setf (gethash (copy-seq key) %*scanners*) compiled))

(defun %scanner (regex)
  (cond ((eq (%kind regex) 'ppcre:scanner) regex)
        ((eq (%kind regex) t) (%cached regex (%new-scanner regex nil)))
        ((stringp regex) (%scanner (%simple regex)))
        ((characterp regex) (%scanner (ppcre:quote-meta-chars (string regex))))
        (t (error "~s is not a regex: a string is needed, and parse trees are not supported."
                  regex))))

(defun %new-scanner (pattern modes)
  (let* ((%*groups* nil)
         (tree (let ((%*modes* modes)) (%parse-regex pattern)))
         (results (* 2 (+ (length %*groups*) 1)))
         (%*slots* results)
         (%*program* (vector))
         (entry (%regex-compile tree (%instruction :done 0))))
    (flet ((outer-set (order)
             (and (plusp (%regex-width tree #'min)) (%regex-set (%outer-ranges tree order)))))
      (%make 'ppcre:scanner %*program* entry %*slots* results
             (outer-set #'identity) (outer-set #'reverse)))))

;;; What is known of a match beforehand

(defun %regex-width (tree pick)
  "Return the least length of a match, if PICK is MIN, or the greatest, if it is MAX."
  (flet ((width (tree) (%regex-width tree pick)))
    (case (first tree)
      (:set 1)
      (:sequence (reduce #'+ (rest tree) :key #'width))
      (:choice (reduce pick (rest tree) :key #'width))
      (:repeat (* (width (second tree)) (funcall pick (third tree) (fourth tree))))
      ((:group :atomic) (width (second tree)))
      (:same (funcall pick 0 %regex-many))
      (t 0))))

(defun %outer-ranges (tree order)
  "Return the ranges that a match can start with, or if ORDER is REVERSE, end with."
  (case (first tree)
    (:set (second tree))
    ((:sequence :choice)
     (loop for part in (funcall order (rest tree))
           append (%outer-ranges part order)
           until (and (eq (first tree) :sequence) (plusp (%regex-width part #'min)))))
    ((:repeat :group :atomic) (%outer-ranges (second tree) order))
    (:same (%other-ranges nil))))

;;; Compiling. It goes from the end backwards, so that the address of what follows is known.

(defun %regex-set (ranges)
  "Return a truth value for each ASCII code, followed by the codes at which the answer changes."
  (%cached ranges
           (let ((set (vector)) (merged (%other-ranges (%other-ranges ranges))))
             (loop for (low . high) in merged
                   do (%resize set (min low 128) nil)
                      (%resize set (min (+ high 1) 128) t))
             (%resize set 128 nil)
             (loop for (low . high) in merged
                   do (%add set (vector low (+ high 1))))
             set)))

(defun %instruction (&rest items)
  "Add an instruction to the program, and return its address."
  (prog1 (%size %*program*)
    (%add %*program* (coerce items 'vector))))

(defun %new-slots (count)
  (shiftf %*slots* (+ %*slots* count)))

(defun %regex-compile (tree next)
  "Return the address of code that matches TREE and then goes on at NEXT."
  (destructuring-bind (kind &optional a b &rest more) tree
    (ecase kind
      (:set (%instruction :run next (%regex-set a) 1 1))
      (:edge (%instruction :edge next (%regex-set a) b))
      (:sequence (reduce #'%regex-compile (rest tree) :from-end t :initial-value next))
      (:choice (reduce (lambda (first second) (%instruction :fork first second)) (rest tree)
                       :key (lambda (branch) (%regex-compile branch next)) :from-end t))
      (:repeat (%compile-repeat a b (first more) (second more) next))
      (:group (let ((start (%new-slots 1)))
                (%instruction :save (%regex-compile a (%instruction :capture next (* 2 b) start))
                              start)))
      (:same (when (> a (length %*groups*))
               (%fail 'ppcre:ppcre-syntax-error "The regex has no group ~d." a))
             (%instruction :same next (* 2 a) b))
      (:captured (if (> a (length %*groups*))
                     (%regex-compile '(:set nil) next)
                     (%instruction :captured next (* 2 a))))
      (:atomic (let ((mark (%new-slots 1)))
                 (%instruction :mark (%regex-compile a (%instruction :cut next mark)) mark)))
      (:look (let ((here (%new-slots 1)))
               (%instruction :save (%regex-compile `(:atomic ,a) (%instruction :seek next here 0 0))
                             here)))
      (:behind (let* ((here (%new-slots 1))
                      (back `(:step :seek ,here ,(%regex-width a #'min) ,(%regex-width a #'max)))
                      (look `(:atomic (:sequence ,back ,a (:step :at ,here)))))
                 (%instruction :save (%regex-compile look next) here)))
      (:step (apply #'%instruction a next b more))
      (:not (let* ((mark (%new-slots 1))
                   (fail (%regex-compile '(:set nil) next))
                   (test (%regex-compile a (%instruction :cut fail mark))))
              (%instruction :mark (%instruction :fork test next) mark))))))

(defun %compile-repeat (tree least most greedy next)
  (flet ((loop-at (address)
           ;; The body is compiled last, since it comes back here. So its address is filled in.
           (setf (aref %*program* (+ address (if greedy 1 2))) (%regex-compile tree address))))
    (cond ((and (eq (first tree) :set) (or greedy (= least most)))
           (%instruction :run next (%regex-set (second tree)) least most))
          ;; A * or a + needs no count, if each turn must take up some text.
          ((and (<= least 1) (= most %regex-many) (plusp (%regex-width tree #'min)))
           (let* ((fork (%instruction :fork next next)) (body (loop-at fork)))
             (if (= least 0) fork body)))
          (t (let* ((slot (%new-slots 2))
                    (count (%instruction :count next next slot least most greedy)))
               (loop-at count)
               (%instruction :zero count slot))))))
