;;;; Splitting and joining text: UIOP's string functions, and SPLIT-SEQUENCE.

(defun uiop:split-string (string &key max (separator '(#\Space #\Tab)))
  "Return the parts of STRING between the characters in SEPARATOR. MAX counts from the right."
  (let* ((text (if (eq (%kind string) t) string (%simple (%check string stringp string))))
         (parts (and (> (%size text) 0) (%split text separator))))
    (if (and max (> (length parts) max))
        (let ((kept (last parts (max 0 (1- max)))))
          (cons (%slice text 0 (- (%size text) (length kept) (reduce #'+ kept :key #'length)))
                kept))
        parts)))

(defun uiop:string-prefix-p (prefix string)
  "Does STRING start with PREFIX?"
  (%starts-with-p (string prefix) (string string)))

(defun uiop:string-suffix-p (string suffix)
  "Does STRING end with SUFFIX?"
  (%ends-with-p (string suffix) (string string)))

(defun uiop:strcat (&rest strings)
  "Return STRINGS joined."
  (%apply '%join (mapcar #'string (remove nil strings))))

(defun uiop:emptyp (object)
  "Is OBJECT NIL or an empty vector?"
  (or (not object) (and (vectorp object) (eq (length object) 0))))

(defun split-sequence:split-sequence-if (predicate sequence &key (start 0) end from-end count key
                                                              remove-empty-subseqs)
  "Return the parts of SEQUENCE between the elements that satisfy PREDICATE."
  (let ((items (%items sequence)) (end (%bounds sequence start end)) (parts nil))
    (loop for stop = (or (position-if predicate items :start start :end end :key key) end)
          unless (and remove-empty-subseqs (= start stop))
            do (push (if (listp sequence)
                         (%listed (subseq items start stop))
                         (subseq items start stop))
                     parts)
          while (< stop end)
          do (setq start (1+ stop)))
    (setq parts (nreverse parts))
    (values (cond ((not count) parts)
                  (from-end (last parts count))
                  (t (subseq parts 0 (min count (length parts)))))
            end)))

(defun split-sequence:split-sequence-if-not (predicate sequence &rest options)
  "Return the parts of SEQUENCE between the elements that do not satisfy PREDICATE."
  (apply 'split-sequence:split-sequence-if (complement predicate) sequence options))

(defun split-sequence:split-sequence (delimiter sequence &key (start 0) end from-end count key
                                                           remove-empty-subseqs test test-not)
  "Return the parts of SEQUENCE between the elements that match DELIMITER."
  (if (and (characterp delimiter) (eq (%kind sequence) t) (not (or count key test test-not)))
      (let* ((end (%bounds sequence start end))
             (parts (%split-at (%push delimiter (%object t)) sequence start end)))
        (values (if remove-empty-subseqs (%without-empty parts) parts) end))
      (let ((test (or (%test test test-not) 'eql)))
        (split-sequence:split-sequence-if (lambda (item) (funcall test delimiter item)) sequence
                                          :start start :end end :from-end from-end :count count
                                          :key key :remove-empty-subseqs remove-empty-subseqs))))
