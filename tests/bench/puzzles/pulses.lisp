;; Modules of several classes that send pulses to each other.
(defclass module () ((name :initarg :name :reader name) (outputs :initform nil :accessor outputs)))
(defclass flip-flop (module) ((on :initform nil)))
(defclass counter (module) ((seen :initform 0 :accessor seen)))
(defclass pulse () ((to :initarg :to :reader to) (high :initarg :high :reader high-p)))
(defgeneric receive (module pulse))
(defmethod receive ((module module) pulse)
  (mapcar (lambda (to) (make-instance 'pulse :to to :high (high-p pulse))) (outputs module)))
(defmethod receive ((module flip-flop) pulse)
  (with-slots (on) module
    (unless (high-p pulse)
      (setf on (not on))
      (loop for to in (outputs module) collect (make-instance 'pulse :to to :high on)))))
(defmethod receive :before ((module counter) pulse)
  (incf (seen module)))
(let ((modules (loop for i below 12
                     collect (make-instance (if (evenp i) 'counter 'flip-flop) :name i))))
  (loop for (module . later) on modules
        do (setf (outputs module) (subseq later 0 (min 2 (length later)))))
  (dotimes (press 3000)
    (let ((queue (list (make-instance 'pulse :to (first modules) :high nil))))
      (loop while queue
            do (let ((pulse (pop queue)))
                 (setf queue (nconc queue (receive (to pulse) pulse)))))))
  (format t "~d~%" (loop for module in modules when (typep module 'counter) sum (seen module))))
