;;;; Sequences: what lists, vectors and strings have in common.

(defun length (sequence)
  "Return the number of elements in SEQUENCE."
  (if (listp sequence)
      (let ((count 0))
        (dolist (item sequence count)
          (setq count (+ count 1))))
      (%vector-length (%check sequence vectorp sequence))))

(defun %bounds (sequence start end)
  "Check START and END against SEQUENCE, and return the end."
  (let ((length (length sequence)))
    (if (and (%fixnump start) (or (not end) (%fixnump end))
             (<= 0 start (or end length)) (<= (or end length) length))
        (or end length)
        (error 'simple-type-error
               :datum (cons start end) :expected-type `(cons (integer 0 ,length))
               :format-control "The bounding indices ~s and ~s are bad for a sequence of length ~d."
               :format-arguments (list start end length)))))

(defun %items (sequence)
  "Return the elements of SEQUENCE in a simple vector or string, which may be SEQUENCE itself."
  (if (listp sequence) (%list-to-object nil sequence) (%simple (%check sequence vectorp sequence))))

(defun %listed (sequence)
  "Return the elements of SEQUENCE in a list, which may be SEQUENCE itself."
  (if (listp sequence)
      sequence
      (let ((i (length sequence)) (items (%data sequence)) (list nil))
        (%while (>= (setq i (- i 1)) 0)
          (push (%ref items i) list))
        list)))

(defun %sequence-kind (type)
  "Return LIST, or the kind of object that a vector of TYPE is."
  (case (%first-atom type)
    ((list cons null) 'list)
    ((string simple-string base-string simple-base-string) t)
    ((bit-vector simple-bit-vector) 'bit)
    ((simple-vector) nil)
    ((vector array simple-array) (and (consp type) (%element-kind (second type))))
    (t (cond ((%type-expander type) (%sequence-kind (%expand-type type)))
             (t (%sequence-kind (or (find-if (lambda (name) (subtypep type name))
                                             '(list string bit-vector vector))
                                    (%type-error type '(member list vector string)))))))))

(defun %of-type (type result)
  "Return RESULT, which was made for TYPE, if it has the length that TYPE asks for too."
  (if (%memq type '(list string vector)) result (%check-type result type)))

(defun %as-type (type sequence)
  "Return a sequence of TYPE with the elements of SEQUENCE. A list may be returned as it is."
  (let ((kind (%sequence-kind type)))
    (%of-type type (if (eq kind 'list) (%listed sequence) (%add-all (%object kind) sequence)))))

(defun %add-all (vector sequence)
  "Add the elements of SEQUENCE at the end of a simple VECTOR, if they are of its type."
  (cond ((eq (%kind vector) (%kind sequence)) (%add vector sequence))
        ((%header-p sequence) (%add-all vector (%items sequence)))
        (t (%do-range (item i sequence 0 nil)
             (%push (if (%namep (%kind vector)) (%check-element (%kind vector) item) item) vector))
           vector)))

(defun elt (sequence index)
  "Return element number INDEX of SEQUENCE."
  (if (listp sequence)
      (car (%cell sequence index))
      (aref sequence (%active-index sequence index (length sequence)))))

(defun %cell (list index)
  (or (nthcdr index list)
      (error 'simple-type-error :datum index :expected-type `(mod ,(length list))
                                :format-control "The index ~d is too large for a list of length ~d."
                                :format-arguments (list index (length list)))))

(defun %active-index (array index size)
  (if (and (%fixnump index) (< -1 index size)) index (%index-error array index size)))

(defsetf elt %set-elt)

(defun %set-elt (sequence index new)
  (if (listp sequence)
      (%set-car (%cell sequence index) new)
      (setf (aref sequence (%active-index sequence index (length sequence))) new)))

(defun subseq (sequence start &optional end)
  "Return a copy of the part of SEQUENCE from START up to END."
  (cond ((eq (%kind sequence) t) (%slice sequence start (%bounds sequence start end)))
        ((not (listp sequence))
         (let ((end (%bounds sequence start end)))
           (%slice (%data sequence) start end)))
        ((not (and (%fixnump start) (>= start 0) (or (not end) (>= end start))
                   (or (eq (or end start) 0) (nthcdr (- (or end start) 1) sequence))))
         (%bounds sequence start end))
        (end (let ((rest (nthcdr start sequence)))
               (%collecting (dotimes (i (- end start)) (%collect (pop rest))))))
        (t (copy-list (nthcdr start sequence)))))

(defsetf subseq (sequence start &optional end) (new)
  `(progn (replace ,sequence ,new :start1 ,start :end1 ,end) ,new))

(defun copy-seq (sequence)
  "Return a copy of SEQUENCE."
  (subseq sequence 0))

(defun make-sequence (type size &key (initial-element nil given))
  "Return a sequence of TYPE with SIZE elements."
  (let ((kind (%sequence-kind type)))
    (%of-type type (cond ((eq kind 'list) (make-list size :initial-element initial-element))
                         (given (%resize (%object kind) size (%check-element kind initial-element)))
                         (t (%resize (%object kind) size (%default-element kind)))))))

(defun reverse (sequence)
  "Return a new sequence with the elements of SEQUENCE in reverse."
  (if (listp sequence) (%reverse-onto sequence nil) (nreverse (subseq sequence 0))))

(defun nreverse (sequence)
  "Like REVERSE, but reusing SEQUENCE."
  (if (listp sequence)
      (nreconc sequence nil)
      (let ((high (length sequence)) (items (%storage sequence)) (low -1))
        (%while (< (setq low (+ low 1)) (setq high (- high 1)))
          (rotatef (%ref items low) (%ref items high)))
        sequence)))

(defun concatenate (type &rest sequences)
  "Return a new sequence of TYPE with the elements of all the SEQUENCES."
  (let* ((kind (if (eq type 'string) t (%sequence-kind type)))
         (result (%object (if (eq kind 'list) nil kind))))
    (dolist (sequence sequences)
      (if (eq kind (%kind sequence)) (%add result sequence) (%add-all result sequence)))
    (if (eq type 'string) result (%of-type type (if (eq kind 'list) (%listed result) result)))))

(defmacro %do-range ((item index sequence start end &optional from-end) &body body)
  "Run BODY on each ITEM of SEQUENCE, and its INDEX, in the range. All but BODY are variables."
  `(if (and (listp ,sequence) (not ,from-end))
       (let ((%rest ,sequence) (,index ,start))
         (unless (and (eq ,start 0) (not ,end))
           (%bounds ,sequence ,start ,end)
           (setq %rest (nthcdr ,start %rest)))
         (%while (and %rest (not (eq ,index ,end)))
           (let ((,item (pop %rest))) ,@body)
           (setq ,index (+ ,index 1))))
       (let* ((%end (%bounds ,sequence ,start ,end))
              (%items (if (listp ,sequence) (%items ,sequence) (%data ,sequence)))
              (%step (if ,from-end -1 1))
              (%stop (if ,from-end (- ,start 1) %end))
              (,index (if ,from-end (- %end 1) ,start)))
         (%while (not (eq ,index %stop))
           (let ((,item (%ref %items ,index))) ,@body)
           (setq ,index (+ ,index %step))))))

(defun %store-range (sequence start end function)
  "Set each element of SEQUENCE from START to END to what FUNCTION returns for its index."
  (let ((rest (and (consp sequence) (nthcdr start sequence))))
    (%while (< start end)
      (if rest
          (progn (%set-car rest (funcall function start)) (pop rest))
          (%store sequence start (funcall function start)))
      (setq start (+ start 1)))
    sequence))

(defun fill (sequence item &key (start 0) end)
  "Set each element of SEQUENCE to ITEM."
  (%store-range sequence start (%bounds sequence start end) (lambda (i) item)))

(defun replace (target source &key (start1 0) end1 (start2 0) end2)
  "Copy elements of SOURCE over those of TARGET, and return TARGET."
  (let ((items (%items (subseq source start2 end2))))
    (%store-range target start1 (min (%bounds target start1 end1) (+ start1 (%size items)))
                  (lambda (i) (%ref items (- i start1))))))

(defun map (type function sequence &rest more)
  "Return a sequence of TYPE of what FUNCTION returns for the sequences' elements, abreast."
  (let ((kind (if type (%sequence-kind type) 'list)))
    (if (or more (and type (eq kind 'list)))
        (let ((results (apply #'mapcar function (%map '%listed (cons sequence more)))))
          (and type (%as-type type results)))
        (let ((result (and type (%object kind)))) ; a long string is not made into a list
          (%do-range (item i sequence 0 nil)
            (setq item (funcall function item))
            (when result
              (%push (if (%namep kind) (%check-element kind item) item) result)))
          (and type (%of-type type result))))))

(defun map-into (result function &rest sequences)
  "Like MAP, but store the results in the sequence RESULT."
  (let* ((sources (mapcar #'%items sequences))
         (size (reduce #'min sources :key #'length
                                     :initial-value (if (listp result)
                                                        (length result)
                                                        (array-total-size
                                                         (%check result vectorp sequence))))))
    (when (and (vectorp result) (array-has-fill-pointer-p result))
      (setf (fill-pointer result) size))
    (%store-range result 0 size
                  (lambda (i) (%apply function (%map (lambda (items) (%ref items i)) sources))))))

(defun reduce (function sequence &key key from-end (start 0) end (initial-value nil started))
  "Combine the elements of SEQUENCE with FUNCTION, from the left unless FROM-END."
  (let ((result initial-value) (sum-p (eq function #'+)))
    (%do-range (item i sequence start end from-end)
      (when key
        (setq item (funcall key item)))
      (setq result (cond ((not started) (setq started t) item)
                         (sum-p (+ result item))
                         (from-end (funcall function item result))
                         (t (funcall function result item)))))
    (if started result (values (funcall function)))))

(defun %first-result (true-p predicate sequence more)
  "Return a list of the first result of PREDICATE that is true, or if not TRUE-P, false."
  (block search
    (setq more (and more (%map '%listed more)))
    (%do-range (item i sequence 0 nil)
      (when (and more (%memq nil more))
        (return-from search nil))
      (let ((result (if more (apply predicate item (%map 'car more)) (funcall predicate item))))
        (when (if true-p result (not result))
          (return-from search (list result))))
      (setq more (and more (%map 'cdr more))))))

(defun some (predicate sequence &rest more)
  "Return the first true result of PREDICATE on the sequences' elements, taken abreast."
  (car (%first-result t predicate sequence more)))

(defun every (predicate sequence &rest more)
  "Is PREDICATE true of all the sequences' elements, taken abreast?"
  (not (%first-result nil predicate sequence more)))

(defun notany (predicate sequence &rest more)
  "Is PREDICATE false of all the sequences' elements, taken abreast?"
  (not (%first-result t predicate sequence more)))

(defun notevery (predicate sequence &rest more)
  "Is PREDICATE false of some of the sequences' elements, taken abreast?"
  (and (%first-result nil predicate sequence more) t))
