;;;; Sequences: what lists, vectors and strings have in common. The loops are in sequences.rs.

(defun length (sequence)
  "Return the number of elements in SEQUENCE."
  (length sequence))

(%defprimitive length (sequence)
  (cond ((consp sequence) (%type-error (cdr (last sequence)) 'list nil))
        ((vectorp sequence) (or (%array-fill-pointer sequence) (car (%array-dimensions sequence))))
        (t (%type-error sequence 'sequence))))

(defun %bounds (sequence start end)
  "Check START and END against SEQUENCE, and return the end."
  (let ((length (length sequence)))
    (if (and (%fixnump start) (or (not end) (%fixnump end))
             (<= 0 start (or end length)) (<= (or end length) length))
        (or end length)
        (%misfit (cons start end) `(cons (integer 0 ,length))
                 "The bounding indices ~s and ~s are bad for a sequence of length ~d."
                 start end length))))

(defun %items (sequence)
  "Return the elements of SEQUENCE in a simple vector or string, which may be SEQUENCE itself."
  (if (listp sequence) (%list-to-object nil sequence) (%simple (%check sequence vectorp sequence))))

(defun %listed (sequence)
  "Return the elements of SEQUENCE in a list, which may be SEQUENCE itself."
  (if (listp sequence) sequence (%gather nil sequence)))

(defun %refuse-element (vector item)
  (%push (%check-element (%kind vector) item) vector))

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
    (%of-type type (if (eq kind 'list) (%listed sequence) (%gather (%object kind) sequence)))))

(defun elt (sequence index)
  "Return element number INDEX of SEQUENCE."
  (if (listp sequence)
      (car (%cell sequence index))
      (aref sequence (%active-index sequence index (length sequence)))))

(defun %cell (list index)
  (or (nthcdr index list)
      (%misfit index `(mod ,(length list))
               "The index ~d is too large for a list of length ~d." index (length list))))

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
        ((listp sequence) (%gather nil sequence start end nil))
        (t (let ((end (%bounds sequence start end)))
             (%slice (%data sequence) start end)))))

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
  (if (listp sequence)
      (%reverse-onto sequence nil)
      (%gather (%empty-like sequence) sequence 0 nil t)))

(defun %empty-like (vector)
  (%object (if (%simple-p vector) (%kind vector) (%array-kind (%check vector vectorp sequence)))))

(defun nreverse (sequence)
  "Like REVERSE, but reusing SEQUENCE."
  (if (listp sequence)
      (nreconc sequence nil)
      (%replace sequence 0 (length sequence) (reverse sequence))))

(defun concatenate (type &rest sequences)
  "Return a new sequence of TYPE with the elements of all the SEQUENCES."
  (let* ((kind (if (eq type 'string) t (%sequence-kind type)))
         (result (%object (if (eq kind 'list) nil kind))))
    (dolist (sequence sequences)
      (if (eq kind (%kind sequence)) (%add result sequence) (%gather result sequence)))
    (if (eq type 'string) result (%of-type type (if (eq kind 'list) (%listed result) result)))))

(defun fill (sequence item &key (start 0) end)
  "Set each element of SEQUENCE to ITEM."
  (%fill sequence start (%bounds sequence start end) item))

(defun replace (target source &key (start1 0) end1 (start2 0) end2)
  "Copy elements of SOURCE over those of TARGET, and return TARGET."
  (%replace target start1 (%bounds target start1 end1) (subseq source start2 end2)))

(defun map (type function sequence &rest more)
  "Return a sequence of TYPE of what FUNCTION returns for the sequences' elements, abreast."
  (cond ((eq type 'list) (%map-all nil function sequence more))
        (type (let ((kind (%sequence-kind type)))
                (%of-type type (%map-all (if (eq kind 'list) nil (%object kind))
                                         function sequence more))))
        (t (%map-until :never function sequence more))))

(defun map-into (result function &rest sequences)
  "Like MAP, but store the results in the sequence RESULT."
  (let* ((sources (mapcar #'%items sequences))
         (size (%fold 'min 'length
                      (if (listp result)
                          (length result)
                          (array-total-size (%check result vectorp sequence)))
                      sources))
         (rest result))
    (when (and (vectorp result) (array-has-fill-pointer-p result))
      (setf (fill-pointer result) size))
    (dotimes (i size result)
      (let ((new (%apply function (mapcar (lambda (items) (%ref items i)) sources))))
        (cond ((listp result) (%set-car rest new) (pop rest))
              (t (setf (aref result i) new)))))))

(defun reduce (function sequence &key key from-end (start 0) end (initial-value nil started))
  "Combine the elements of SEQUENCE with FUNCTION, from the left unless FROM-END."
  (let ((result (%fold function key (if started initial-value (%missing))
                       sequence start end from-end)))
    (if (%missing-p result) (values (funcall function)) result)))

(defun some (predicate sequence &rest more)
  "Return the first true result of PREDICATE on the sequences' elements, taken abreast."
  (%map-until t predicate sequence more))

(defun every (predicate sequence &rest more)
  "Is PREDICATE true of all the sequences' elements, taken abreast?"
  (%map-until nil predicate sequence more))

(defun notany (predicate sequence &rest more)
  "Is PREDICATE false of all the sequences' elements, taken abreast?"
  (not (%map-until t predicate sequence more)))

(defun notevery (predicate sequence &rest more)
  "Is PREDICATE false of some of the sequences' elements, taken abreast?"
  (not (%map-until nil predicate sequence more)))
